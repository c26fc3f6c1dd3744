/* The threads that enrich documents. Each helps itself to the next inputs, so a document is read,
 * enriched and written by one thread, and a single document needs no thread but the caller's. */
#pragma once

#include "draft.h"
#include "relay.h"
#include "stream.h"
#include "xmlenrich.h"

/* What the threads share. */
typedef struct {
    xmlenrich_stage *stage;
    const Plan *plan;
    const Listing *listing;
    Rejects *rejects;            /* may be NULL */
    struct timespec last_change; /* for --resume */

    Relay relay;
    size_t threads;
    pthread_mutex_t taking; /* gives inputs and batches out in the same order */
    size_t next;            /* in the listing, unless the stream reads that */
    Stream stream;
    atomic_bool warned_of_redoing;
} Crew;

typedef struct {
    Crew *crew;
    xmlenrich_run *run;
    Batch *batch;
    Input *input;
    Draft draft;
    Spool rejects; /* of the document at hand */
    Parcel parcel;
    size_t appetite; /* how many files to take next */
    size_t skipped;  /* in folders that it had to walk itself */
    pthread_t thread;
} Worker;

/* Does all the documents. Set the crew's first five fields, and zero the rest.
 * `output` is the plan's one output, or NULL. Says why and returns false if it cannot start. */
bool crew_work(Crew *crew, Output *output, Summary *summary);
