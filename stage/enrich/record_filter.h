/* Takes a lookup's targets record by record. It removes the records that onMiss, onHit or onNoKey
 * drops or rejects, and copies the rejected ones to the rejects. */
#pragma once

#include "enrich/repeater.h"
#include "enrich/write/lenient_gaps.h"
#include "io/spool.h"

typedef struct {
    Enricher *enricher;
    QueryState *records; /* NULL if the lookup has no use for records */
    const Sink *rejects;
    bool holds_rejects; /* they wait in `held_rejects` for record_filter_send_held */

    size_t record_end; /* of the last record taken: a record that starts before this is nested */
    bool dropped_root;
    TextEnd text_end;
    Buffer reject; /* the <reject> element being made */
    Spool held_rejects;
    Repeater repeater;
} RecordFilter;

void record_filter_init(RecordFilter *filter, Enricher *enricher, QueryState *records,
                        const Sink *rejects);
/* Call this before each document. */
void record_filter_reset(RecordFilter *filter);
void record_filter_free(RecordFilter *filter);

/* Enriches or removes the records that are ready, and enriches the targets outside records. It
 * stops early once enricher_is_full: splice the edits, and call it again. */
bool record_filter_take_ready(RecordFilter *filter);

/* Call this before the document is spliced up to the offset `end`. */
void record_filter_note_spliced(RecordFilter *filter, size_t end);

bool record_filter_send_held(RecordFilter *filter, Error *error);
