/* Dropping or rejecting the records in which a key misses. */
#pragma once

#include "enrich/enricher.h"

/* Zero it, and set the first three fields. */
typedef struct {
    Enricher *enricher;
    QueryState *records;
    const Sink *rejects;

    size_t record_end; /* of the last one taken: those that start before it are nested */
    bool dropped_root;
    Buffer reject;
} RecordFilter;

/* Takes the targets and the records that are ready. */
bool record_filter_take_ready(RecordFilter *filter);
