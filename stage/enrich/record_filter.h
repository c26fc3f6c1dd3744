/* Removes the records in which a key misses, for onMiss drop and reject. A rejected record is also
 * copied to the rejects. */
#pragma once

#include "enrich/enricher.h"

typedef struct {
    Enricher *enricher;
    QueryState *records; /* NULL if the lookup removes none */
    const Sink *rejects;

    size_t record_end; /* of the last record taken: a record that starts before this is nested */
    bool dropped_root;
    Buffer reject; /* the <reject> element being made */
} RecordFilter;

void record_filter_init(RecordFilter *filter, Enricher *enricher, QueryState *records,
                        const Sink *rejects);

/* Enriches or removes the records that are ready, and enriches the targets outside records. */
bool record_filter_take_ready(RecordFilter *filter);
