/* The threads that enrich documents. Each helps itself to the next inputs, so a document is read,
 * enriched and written by one thread, and a single document needs no thread but the caller's. */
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

/* What the threads share. */
typedef struct {
    const BatchWork *work;
    const BatchSettings *settings;
    bool filters; /* a lookup removes records, so no document may pass unchecked */
    OrderedOutput order;
    size_t threads;
    pthread_mutex_t taking; /* gives inputs and blocks out in the same order */
    size_t next;            /* among the inputs, unless the stream reads those */
    DocumentStream stream;
    atomic_bool warned_of_redoing;
} WorkerPool;

typedef struct {
    WorkerPool *pool;
    xmlenrich_run *run;
    OutputBlock *block;
    Input *input;
    OutputFile file;
    Hasher *input_hasher, *output_hasher; /* only if there is a record for resuming */
    Spool rejects;                        /* of the document at hand */
    Error error;                          /* why that failed */
    bool callback_failed;                 /* one of the run's callbacks has filled `error` */
    DocumentBlock documents;
    size_t batch_size; /* how many files to take next */
    pthread_t thread;
} Worker;

/* Does all the documents. False if memory ran out before the first. */
bool workers_run(const BatchWork *work);
