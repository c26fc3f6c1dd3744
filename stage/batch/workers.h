/* The threads that enrich documents. Each takes the next inputs itself, so a document is read,
 * enriched and written by one thread, and a single document needs no thread but the caller's. */
#pragma once

#include "api/fingerprint.h"
#include "batch/input_list.h"
#include "batch/ordered_output.h"

/* What the threads are given. */
typedef struct {
    xmlenrich_stage *stage;
    const InputList *inputs;
    Delivery *delivery;
    bool replaces_input;     /* a document's output takes its own place */
    Fingerprint fingerprint; /* of the stage, if there is a record for resuming */
} BatchWork;

/* Does all the documents. False if memory ran out before the first. */
bool workers_run(const BatchWork *work);
