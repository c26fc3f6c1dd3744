#include "relay.h"

#include "bar.h"
#include "message.h"
#include "quit.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    BATCHES_PER_THREAD = 3,
    WORTH_A_WRITE = 32 << 10, /* a piece that is cheaper to write than to copy */
    MOST_GATHERED = 128 << 10,
    MOST_WAITING = 2 << 20
};

void relay_init(Relay *relay, size_t threads, Output *output, Summary *summary, bool fail_fast) {
    *relay = (Relay){.output = output,
                     .summary = summary,
                     .fail_fast = fail_fast,
                     .stop_event = eventfd(0, EFD_CLOEXEC),
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .advanced = PTHREAD_COND_INITIALIZER,
                     .size = threads == 1 ? 1 : threads * BATCHES_PER_THREAD};
    relay->ring = allocated(aligned_alloc(_Alignof(Batch), relay->size * sizeof(Batch)));
    for (size_t i = 0; i < relay->size; i++)
        relay->ring[i] = (Batch){.relay = relay};
}

void relay_free(Relay *relay) {
    for (size_t i = 0; i < relay->size; i++) {
        array_free(&relay->ring[i].output);
        array_free(&relay->ring[i].said);
        array_free(&relay->ring[i].results);
    }
    free(relay->ring);
    if (relay->stop_event >= 0)
        close(relay->stop_event);
}

Batch *relay_take(Relay *relay) {
    pthread_mutex_lock(&relay->mutex);
    while (relay->taken - relay->turn == relay->size)
        pthread_cond_wait(&relay->advanced, &relay->mutex);
    Batch *batch = &relay->ring[relay->taken % relay->size];
    batch->number = relay->taken++;
    batch->ends_run = false;
    pthread_mutex_unlock(&relay->mutex);
    say_into(&batch->said);
    return batch;
}

static void stop(Relay *relay) {
    relay->stopped = true;
    eventfd_write(relay->stop_event, 1);
}

static bool ends_run(const Relay *relay, const Result *result) {
    return result->verdict == RESULT_FATAL || (relay->fail_fast && result_failed(result));
}

static void deliver_said(const Batch *batch, size_t start, size_t end) {
    if (end > start)
        say_kept((const char *)batch->said.data + start, end - start);
}

static void deliver_result(Relay *relay, Result *result) {
    /* The rejects go first: once the file is renamed, they may be the only copy. */
    bool safe = result->rejects.size == 0 || result_failed(result) ||
                rejects_add(relay->rejects, &result->rejects);
    spool_free(&result->rejects);
    if (!temporary_settle(result->temporary, safe))
        result->verdict = safe ? RESULT_FAILED : RESULT_FATAL;
    summary_add(relay->summary, result);
    if (ends_run(relay, result))
        stop(relay);
}

static void deliver_results(const Batch *batch) {
    Relay *relay = batch->relay;
    Result *results = batch->results.data;
    size_t count = ARRAY_COUNT(batch->results, Result), said = 0;
    for (size_t i = 0; i < count; i++) {
        if (relay->stopped) {
            temporary_settle(results[i].temporary, false);
            spool_free(&results[i].rejects);
            continue;
        }
        deliver_said(batch, said, results[i].said_end);
        said = results[i].said_end;
        deliver_result(relay, &results[i]);
    }
    if (!relay->stopped)
        deliver_said(batch, said, batch->said.size);
    bar_advance(count, 0);
}

static void deliver_output(Relay *relay, const void *bytes, size_t size) {
    if (size && !output_write(relay->output, bytes, size))
        stop(relay);
}

/* Delivers the batch, which has the turn, and then `size` more bytes of output. Messages go first,
 * so that a host that has read an answer finds the message about it already there. */
static void deliver(Batch *batch, const char *bytes, size_t size) {
    Relay *relay = batch->relay;
    Array *kept = say_into(NULL);
    bool wanted = !relay->stopped;
    deliver_results(batch);
    if (wanted) {
        deliver_output(relay, batch->output.data, batch->output.size);
        deliver_output(relay, bytes, size);
    }
    array_clear(&batch->output);
    array_clear(&batch->said);
    array_clear(&batch->results);
    say_into(kept);
}

static void await_turn(const Batch *batch) {
    Relay *relay = batch->relay;
    pthread_mutex_lock(&relay->mutex);
    while (relay->turn != batch->number)
        pthread_cond_wait(&relay->advanced, &relay->mutex);
    pthread_mutex_unlock(&relay->mutex);
}

bool batch_write(Batch *batch, const char *bytes, size_t size) {
    size_t total = batch->output.size + size;
    bool due = size >= WORTH_A_WRITE || total >= MOST_GATHERED;
    if (total > MOST_WAITING || (due && batch->relay->turn == batch->number)) {
        await_turn(batch);
        deliver(batch, bytes, size);
    } else {
        array_add(&batch->output, bytes, size);
    }
    return !batch->relay->stopped;
}

void batch_add(Batch *batch, Result result) {
    result.said_end = batch->said.size;
    array_add(&batch->results, &result, sizeof result);
    batch->ends_run |= ends_run(batch->relay, &result);
}

void batch_flush(Batch *batch) {
    await_turn(batch);
    deliver(batch, NULL, 0);
}

void batch_close(Batch *batch) {
    Relay *relay = batch->relay;
    say_into(NULL);
    pthread_mutex_lock(&relay->mutex);
    batch->closed = true;
    while (batch->closed && batch->number == relay->turn) {
        pthread_mutex_unlock(&relay->mutex);
        deliver(batch, NULL, 0);
        pthread_mutex_lock(&relay->mutex);
        batch->closed = false;
        batch = &relay->ring[++relay->turn % relay->size];
        pthread_cond_broadcast(&relay->advanced);
    }
    pthread_mutex_unlock(&relay->mutex);
}
