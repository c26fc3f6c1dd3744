/* What the public handle to a stage holds. */
#pragma once

#include "base/simd/marks.h"
#include "enrich/output_columns.h"

#include <pthread.h>

typedef struct {
    size_t documents, failures, bytes;
    size_t parsed,
        scanned; /* bytes of UTF-8, in every pass; and those of them that the scanner took */
} Totals;

/* One version of every table. It lasts as long as anything holds it. */
typedef struct Plan {
    atomic_size_t holders;
    size_t generation;      /* from 1 */
    const Join **joins;     /* one for each lookup */
    struct Loaded **loaded; /* likewise, but NULL for one that shares an earlier lookup's source */
} Plan;

typedef struct xmlenrich_stage {
    Config config;
    Limits limits;
    Warnings warnings;
    const char *input_encoding; /* may be NULL */
    Marker *marker;             /* NULL turns the scanner off */

    size_t count;
    Lookup *lookups;

    pthread_mutex_t mutex; /* guards these, and is never held for long */
    Plan *plan;
    Totals totals;
    struct xmlenrich_run *spare; /* a list of runs that calls without one may borrow */

    pthread_mutex_t loading; /* held during a reload; guards these */
    uint64_t *tried;         /* for each lookup, the digest of its files when last they were read */
    bool *had_writer;        /* and whether one of them was open for writing at the last look */
} Stage;

/* Loads the first plan. */
bool stage_load(Stage *stage, Progress progress, Error *error);

/* Adds counts, one for each lookup, that runs have deferred. */
void stage_add_counts(Stage *stage, const Counts *counts);

/* The current plan, which the caller must release. */
Plan *plan_hold(Stage *stage);
void plan_release(Stage *stage, Plan *plan);
