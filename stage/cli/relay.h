/* Putting the work of several threads back in order.
 *
 * A thread takes a batch, and fills it with the output, messages and results of some neighbouring
 * documents. Batches are delivered in the order they were taken, and only delivery can be seen from
 * outside: it shows the messages, renames the files, writes the output and counts. So nothing
 * depends on the number of threads, even where a run stops early.
 *
 * Memory is bounded: there are few batches, and one that grows large waits for its turn. */
#pragma once

#include "array.h"
#include "output.h"
#include "rejects.h"
#include "summary.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Relay Relay;

typedef struct {
    /* Aligned, so that threads do not write to one cache line. */
    _Alignas(64) Relay *relay;
    size_t number;
    Array output, said, results;
    bool ends_run; /* it holds a failure that the run will stop at */
    bool closed;
} Batch;

struct Relay {
    Output *output;   /* NULL if each document has a file of its own */
    Rejects *rejects; /* set this after relay_init, if there are any */
    Summary *summary;
    bool fail_fast;
    atomic_bool stopped;
    int stop_event; /* a descriptor that is readable once it has stopped */

    pthread_mutex_t mutex;
    pthread_cond_t advanced;
    Batch *ring;
    size_t size, taken;
    atomic_size_t turn; /* the number of the batch that may be delivered */
};

void relay_init(Relay *relay, size_t threads, Output *output, Summary *summary, bool fail_fast);
void relay_free(Relay *relay);

/* Waits for a free batch. It keeps what this thread says until it is closed. */
Batch *relay_take(Relay *relay);

/* Whether more documents in this batch could still be delivered. */
static inline bool batch_is_live(const Batch *batch) {
    return !batch->ends_run && !batch->relay->stopped;
}

/* Adds to the output, which may be delivered at once. Returns false if the run has stopped. */
bool batch_write(Batch *batch, const char *bytes, size_t size);

/* Ends a document. The result's name must last until it is delivered; its files are taken over. */
void batch_add(Batch *batch, Result result);

/* Waits for the batch's turn, and delivers what it holds so far. */
void batch_flush(Batch *batch);

/* Gives the batch up, to be delivered now or by the thread that delivers the one before it. */
void batch_close(Batch *batch);
