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
typedef struct TableSet {
    atomic_size_t holders;
    size_t generation;                 /* from 1 */
    const BoundLookup **bound_lookups; /* one for each lookup */
    struct SharedSource *
        *loaded; /* likewise, but NULL for one that shares an earlier lookup's source */
} TableSet;

typedef struct xmlenrich_stage {
    Config config;
    Limits limits;
    Warnings warnings;
    const char *input_encoding; /* may be NULL */
    Marker *marker;             /* NULL turns the scanner off */

    size_t count;
    Lookup *lookups;

    pthread_mutex_t mutex; /* guards these, and is never held for long */
    TableSet *table_set;
    Totals totals;
    struct xmlenrich_run *spare; /* a list of runs that calls without one may borrow */

    pthread_mutex_t reload_mutex; /* held during a reload; guards these */
    uint64_t *tried;  /* for each lookup, the digest of its files when last they were read */
    bool *had_writer; /* and whether one of them was open for writing at the last look */
} Stage;

/* Loads the first plan. */
bool stage_load(Stage *stage, Progress progress, Error *error);

/* Adds counts, one for each lookup, that runs have deferred. */
void stage_add_counts(Stage *stage, const Counts *counts);

/* The current plan, which the caller must release. */
TableSet *table_set_hold(Stage *stage);
void table_set_release(Stage *stage, TableSet *table_set);
