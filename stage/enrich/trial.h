/* A Trial holds what the option "trial" finds out about one lookup: its commonest misses, how many
 * keys each other column of its table holds, and its first edits.
 *
 * A run has a Trial for the document at hand, and the stage has one for all documents. The first is
 * packed into bytes and merged into the second. A batch merges in the order of its documents, so
 * the result does not depend on its threads. */
#pragma once

#include "enrich/miss_report.h"

typedef enum { SAMPLE_EDIT, SAMPLE_REMOVAL, SAMPLE_KIND_COUNT } SampleKind;

enum { MAX_SAMPLES = 3 }; /* of each kind */

typedef struct {
    size_t count;
    Buffer lines; /* a line of JSON for each */
} EditSamples;

/* A zeroed Trial is empty, but needs `misses`, which it only borrows. */
typedef struct {
    Misses *misses;
    VECTOR(size_t) candidate_hits; /* for each candidate of the table's CellIndex */
    EditSamples samples[SAMPLE_KIND_COUNT];
    Buffer scratch; /* its `failed` stands for the whole Trial */
} Trial;

void trial_reset(Trial *trial);
void trial_free(Trial *trial);

/* For each key of a document, whether it hits or not. */
void trial_note_key(Trial *trial, const Table *table, const Slice *parts);

/* Running out of memory, now or earlier in the document, sets `out->failed`. */
void trial_pack(const Trial *trial, Buffer *out);

/* Takes one packed Trial off the front of `*packed`. False if memory ran out. */
bool trial_merge(Trial *trial, Slice *packed);
