#include "batch/ordered_output.h"

#include "api/run.h"

enum {
    BLOCKS_PER_THREAD = 3,
    WORTH_A_WRITE = 32 << 10, /* a piece that is cheaper to write than to copy */
    MAX_GATHERED = 128 << 10,
    MAX_WAITING = 2 << 20,
    MAX_KEPT_CAPACITY = 4 << 20
};

/* The library gives warnings to one callback for all threads, so a thread has to find where its
 * messages wait. */
static _Thread_local Buffer *own_messages;

bool ordered_output_init(OrderedOutput *order, Delivery *delivery, size_t threads) {
    size_t size = threads == 1 ? 1 : threads * BLOCKS_PER_THREAD;
    *order =
        (OrderedOutput){.delivery = delivery,
                        .stop = delivery->settings->stop,
                        .mutex = PTHREAD_MUTEX_INITIALIZER,
                        .advanced = PTHREAD_COND_INITIALIZER,
                        .ring = aligned_alloc(_Alignof(OutputBlock), size * sizeof(OutputBlock))};
    for (; order->ring && order->size < size; order->size++)
        order->ring[order->size] = (OutputBlock){.order = order};
    return order->ring != NULL;
}

void ordered_output_free(OrderedOutput *order) {
    for (OutputBlock *block = order->ring; block && block < order->ring + order->size; block++) {
        buffer_free(&block->output);
        buffer_free(&block->messages);
        free(block->results.items);
        free(block->counts.items);
    }
    free(order->ring);
}

OutputBlock *ordered_output_take(OrderedOutput *order) {
    pthread_mutex_lock(&order->mutex);
    while (order->taken - order->turn == order->size)
        pthread_cond_wait(&order->advanced, &order->mutex);
    OutputBlock *block = &order->ring[order->taken % order->size];
    block->number = order->taken++;
    block->ends_batch = false;
    pthread_mutex_unlock(&order->mutex);
    own_messages = &block->messages;
    return block;
}

/* A held message is the fields of its Error before `file`, and then its two strings. */
enum { MESSAGE_HEAD_SIZE = offsetof(Error, file) };

static void hold_message(Buffer *messages, const Error *message) {
    buffer_add(messages, (Slice){(const char *)message, MESSAGE_HEAD_SIZE});
    buffer_add(messages, (Slice){message->file, strlen(message->file) + 1});
    buffer_add(messages, (Slice){message->message, strlen(message->message) + 1});
}

bool ordered_output_hold_message(const Error *message) {
    if (own_messages)
        hold_message(own_messages, message);
    return own_messages != NULL;
}

Buffer *ordered_output_divert_messages(Buffer *messages) {
    Buffer *before = own_messages;
    own_messages = messages;
    return before;
}

/* Gives the messages from `*at` up to `end`, and leaves the last of them in `message`. */
static void deliver_messages(const OutputBlock *block, size_t *at, size_t end, Error *message) {
    while (*at < end) {
        const char *held = block->messages.data + *at;
        Slice file = slice_of(held + MESSAGE_HEAD_SIZE), text = slice_of(slice_end(file) + 1);
        memcpy(message, held, MESSAGE_HEAD_SIZE);
        memcpy(message->file, file.data, file.size + 1);
        memcpy(message->message, text.data, text.size + 1);
        delivery_report(block->order->delivery, message);
        *at += MESSAGE_HEAD_SIZE + file.size + text.size + 2;
    }
}

static void stop(OrderedOutput *order) {
    stop_request(order->stop, STOP_FAILED);
}

static bool ends_batch(const OrderedOutput *order, Outcome outcome) {
    return outcome == OUTCOME_FATAL ||
           (order->delivery->settings->fail_fast && outcome_is_failure(outcome));
}

/* Cancelling does not stop this midway, so that the output has no document that was not committed.
 */
static void deliver_results(OutputBlock *block, bool wanted) {
    OrderedOutput *order = block->order;
    size_t at = 0, lookups = order->delivery->lookup_count;
    Error message;
    for (size_t i = 0; i < block->results.count; i++) {
        Result *result = &block->results.items[i];
        if (wanted) {
            deliver_messages(block, &at, result->messages_end, &message);
            wanted = delivery_commit(order->delivery, result, block->counts.items + i * lookups,
                                     &message) &&
                     !ends_batch(order, result->outcome);
            if (!wanted)
                stop(order);
        }
        result_release(result);
    }
    if (wanted)
        deliver_messages(block, &at, block->messages.size, &message);
}

static void clear(Buffer *buffer) {
    if (buffer->capacity > MAX_KEPT_CAPACITY)
        buffer_free(buffer);
    buffer_clear(buffer);
}

/* Delivers the block, which has the turn, and then `more` output. Messages go first, so that a host
 * that has read an answer finds the message about it already there. */
static void deliver(OutputBlock *block, Slice more) {
    OrderedOutput *order = block->order;
    Buffer *held_before = ordered_output_divert_messages(NULL);
    if (!ordered_output_is_stopped(order) && (block->messages.failed || block->output.failed)) {
        delivery_fail_for_memory(order->delivery);
        stop(order);
    }
    bool wanted = !ordered_output_is_stopped(order);
    deliver_results(block, wanted);
    if (wanted && !delivery_write(order->delivery, buffer_slice(&block->output), more))
        stop(order);
    const BatchCallbacks *callbacks = &order->delivery->settings->callbacks;
    callbacks->progress(callbacks->context, block->results.count, 0);
    clear(&block->output);
    clear(&block->messages);
    block->results.count = block->counts.count = 0;
    own_messages = held_before;
}

void block_await_turn(const OutputBlock *block) {
    OrderedOutput *order = block->order;
    pthread_mutex_lock(&order->mutex);
    while (order->turn != block->number)
        pthread_cond_wait(&order->advanced, &order->mutex);
    pthread_mutex_unlock(&order->mutex);
}

bool block_write(OutputBlock *block, Slice bytes) {
    size_t total = block->output.size + bytes.size;
    bool due = bytes.size >= WORTH_A_WRITE || total >= MAX_GATHERED;
    if (total > MAX_WAITING || (due && block->order->turn == block->number)) {
        block_await_turn(block);
        deliver(block, bytes);
    } else {
        buffer_add(&block->output, bytes);
    }
    return !ordered_output_is_stopped(block->order);
}

void block_add(OutputBlock *block, Result result, const xmlenrich_run *run, const Error *reason) {
    size_t lookups = block->order->delivery->lookup_count;
    if (outcome_is_failure(result.outcome))
        hold_message(&block->messages, reason);
    result.messages_end = block->messages.size;
    block->ends_batch |= ends_batch(block->order, result.outcome);
    if (!VECTOR_RESERVE(block->counts, lookups + 1) || !VECTOR_ADD(block->results, result)) {
        result_release(&result);
        block->messages.failed = block->ends_batch = true;
        return;
    }
    Counts *counts = block->counts.items + block->counts.count;
    if (result.contents)
        memcpy(counts, result.contents->counts, lookups * sizeof *counts);
    else if (outcome_is_done(result.outcome))
        run_get_counts(run, counts);
    block->counts.count += lookups;
}

void block_flush(OutputBlock *block) {
    block_await_turn(block);
    deliver(block, SLICE(""));
}

void block_add_messages(OutputBlock *block, const Buffer *messages) {
    if (messages->size == 0 && !messages->failed)
        return;
    buffer_add(&block->messages, buffer_slice(messages));
    block->messages.failed |= messages->failed;
    if (block->messages.size > MAX_WAITING || block->order->turn == block->number)
        block_flush(block);
}

void block_close(OutputBlock *block) {
    OrderedOutput *order = block->order;
    own_messages = NULL;
    pthread_mutex_lock(&order->mutex);
    block->closed = true;
    while (block->closed && block->number == order->turn) {
        pthread_mutex_unlock(&order->mutex);
        deliver(block, SLICE(""));
        pthread_mutex_lock(&order->mutex);
        block->closed = false;
        block = &order->ring[++order->turn % order->size];
        pthread_cond_broadcast(&order->advanced);
    }
    pthread_mutex_unlock(&order->mutex);
}
