/* One thread's means of enriching a document, and what the threads of a batch share. */
#pragma once

#include "api/fingerprint.h"
#include "batch/container/stream.h"
#include "batch/ordered_output.h"
#include "batch/output_file.h"

/* What the threads are given. */
typedef struct {
    xmlenrich_stage *stage;
    const InputList *inputs;
    Delivery *delivery;
    bool replaces_input;     /* a document's output takes its own place */
    Fingerprint fingerprint; /* of the stage, if there is a record for resuming */
} BatchWork;

typedef struct {
    const BatchWork *work;
    const BatchSettings *settings;
    bool filters; /* a lookup removes records, so no document may pass unchecked */
    OrderedOutput order;
    size_t threads;
    pthread_mutex_t taking; /* gives inputs and blocks out in the same order */
    size_t next;            /* among the inputs, unless the stream reads those */
    DocumentStream stream;
    struct ItemQueue *items; /* of the containers that are being read */
    atomic_bool warned_of_redoing;
} WorkerPool;

typedef struct {
    WorkerPool *pool;
    xmlenrich_run *run;
    OutputBlock *block;
    Input *input;
    OutputFile file;
    Hasher *input_hasher, *output_hasher; /* only if there is a record for resuming */
    DocumentBlock documents;
    size_t batch_size; /* how many files to take next */
    pthread_t thread;

    /* Of the document at hand. */
    Spool *captured; /* if this is set, it gets the run's output */
    bool discards;   /* no output is wanted: it is up to date, or this is a dry run */
    Spool rejects, side_lines[SIDE_COUNT];
    Buffer url;
    Error error;          /* why it failed */
    bool callback_failed; /* one of the run's callbacks has filled `error` */
    bool has_large_tree;  /* it has waited for its turn, and may use all of the tree limit */

    /* Set while the document is an item of a container. */
    const struct ItemTask *task;
    void (*await_item_turn)(struct ItemQueue *queue, const struct ItemTask *task);
} Worker;

/* `worker` must not move. False if memory ran out. Free the worker either way. */
bool worker_init(Worker *worker, WorkerPool *pool);
void worker_free(Worker *worker);

static inline const Delivery *worker_delivery(const Worker *worker) {
    return worker->pool->work->delivery;
}

/* What is known of a document besides its bytes. All but `name` and `path` may be NULL. */
typedef struct {
    const char *name, *path, *url, *content_type;
    const char *below_base; /* if there is no `url`: what follows the base URL */
} DocumentFacts;

void worker_begin(Worker *worker, const DocumentFacts *facts);

/* Begins a document that is the input `entry`, or a part of its stream. */
void worker_begin_input(Worker *worker, const char *name, const InputEntry *entry);

/* Ends the document. After a failure, the worker's `error` says why. */
Outcome worker_finish(Worker *worker);

/* After the run's counts have been read, and before the next document can have its turn: gives the
 * memory of a large tree back to the system. */
void worker_release_tree(Worker *worker);

/* Writes to the output of the input at hand. Fills the worker's `error` if that fails. */
bool worker_write(Worker *worker, Slice bytes);

/* Moves the document's rejects and lines for side files into `result`. */
void worker_hand_over(Worker *worker, Result *result);

/* Adds `result` to the worker's block, with what worker_hand_over gives. */
void worker_add_result(Worker *worker, Result result);

/* Fills the worker's `error`, and returns OUTCOME_FAILED. */
Outcome worker_fail_to_read(Worker *worker, const char *name, const char *problem);
