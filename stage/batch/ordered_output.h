/* Putting the work of several threads back in order.
 *
 * A thread takes a block, and fills it with the output, messages and results of some neighbouring
 * documents. Blocks are delivered in the order in which they were taken, and only delivery can be
 * seen from outside: it gives the messages, renames the files, writes the output and counts. So
 * nothing depends on the number of threads, even where a batch stops early.
 *
 * Memory is bounded: there are few blocks, and one that grows large waits for its turn. */
#pragma once

#include "batch/delivery.h"

typedef struct OrderedOutput OrderedOutput;

typedef struct {
    /* Aligned, so that threads do not write to one cache line. */
    _Alignas(64) OrderedOutput *order;
    size_t number;
    Buffer output, messages; /* the `failed` of `messages` stands for the whole block */
    VECTOR(Result) results;
    VECTOR(Counts) counts; /* for each result, one for each lookup */
    bool ends_batch;       /* it holds a failure that the batch will stop at */
    bool closed;
} OutputBlock;

struct OrderedOutput {
    Delivery *delivery;
    BatchStop *stop;

    pthread_mutex_t mutex;
    pthread_cond_t advanced;
    OutputBlock *ring;
    size_t size, taken;
    atomic_size_t turn; /* the number of the block that may be delivered */
};

/* False if memory ran out. Free `order` either way. */
bool ordered_output_init(OrderedOutput *order, Delivery *delivery, size_t threads);
void ordered_output_free(OrderedOutput *order);

/* Waits for a free block, which is this thread's until it closes it. */
OutputBlock *ordered_output_take(OrderedOutput *order);

/* Adds a message to the calling thread's block. False if the thread has none. */
bool ordered_output_hold_message(const Error *message);

/* Makes ordered_output_hold_message on this thread add to `messages`, which may be NULL, in place
 * of the thread's block. Returns what to pass to undo that. */
Buffer *ordered_output_divert_messages(Buffer *messages);

/* Adds the messages that were diverted to `messages`, which may be delivered at once. */
void block_add_messages(OutputBlock *block, const Buffer *messages);

static inline bool ordered_output_is_stopped(const OrderedOutput *order) {
    return order->stop->reasons != 0;
}

/* Whether more documents in this block could still be delivered. */
static inline bool block_is_live(const OutputBlock *block) {
    return !block->ends_batch && !ordered_output_is_stopped(block->order);
}

/* Adds to the output, which may be delivered at once. Returns false if the batch has stopped. */
bool block_write(OutputBlock *block, Slice bytes);

/* Ends a document, and takes over what `result` holds. Its name must last until it is delivered.
 * `run` has just finished the document if it was done. `reason` says why if it failed. */
void block_add(OutputBlock *block, Result result, const xmlenrich_run *run, const Error *reason);

/* Waits until all earlier blocks have been delivered. Any thread may call this. */
void block_await_turn(const OutputBlock *block);

/* Waits for the block's turn, and delivers what it holds so far. */
void block_flush(OutputBlock *block);

/* Gives the block up, to be delivered now or by the thread that delivers the one before it. */
void block_close(OutputBlock *block);
