/* One join at work in one run: it looks up what a search has found, and makes the edits. */
#pragma once

#include "enrich/neighbours.h"
#include "key/key.h"
#include "key/trim_cache.h"
#include "parse/reader.h"

/* Zero it, and set `reader`, `state` and the writer's first fields. */
typedef struct {
    Reader *reader;
    QueryState *state;
    Writer writer;

    const Table *table; /* the join's, or one made from the document */
    const MissHints *hints;
    Counts counts;    /* in the document at hand */
    KeySample missed; /* likewise */
    KeyBuilder key_builder;
    TrimCache trim_cache;
    bool trims_own; /* the key's first part is trimmed before all else */

    VECTOR(size_t) key_ends, value_ends; /* for each target, where its keys and its values end */
    Neighbours neighbours;               /* only for a lookup that writes elements */
    LookupResult result;
    ValueRows value_rows;
} Enricher;

/* Free the enricher even if this fails. */
bool enricher_init(Enricher *enricher);
void enricher_reset(Enricher *enricher);
void enricher_free(Enricher *enricher);

void enricher_use_table(Enricher *enricher, const Table *table, const MissHints *hints);

/* How many of the search's waiting targets that start before `end` can be taken now. */
size_t enricher_ready(const Enricher *enricher, size_t end);

/* Looks up targets that lie in no record, and makes their edits. A miss fails unless onMiss is
 * keep. */
bool enricher_take(Enricher *enricher, const Match *found, size_t count);

/* The same for all the targets of one record. If a key misses, nothing is written, and `*missed`
 * points to the first such until the next call; otherwise it is NULL. Fails if only a key whose
 * text is unknown could decide. */
bool enricher_take_record(Enricher *enricher, const Match *found, size_t count,
                          const Slice **missed);

/* Adds what the document's targets matched, and its counts if asked, to the lookup's. Returns
 * whether it had a target. The caller holds the stage's mutex. */
bool enricher_report(const Enricher *enricher, bool adds_counts);
