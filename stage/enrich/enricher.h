/* An Enricher applies one lookup within one run: it makes keys from the targets that the lookup's
 * query has matched, looks them up, and has its Writer make the edits. */
#pragma once

#include "enrich/hit_log.h"
#include "enrich/neighbours.h"
#include "key/key.h"
#include "parse/reader.h"

/* The rows that one key found, under onMultiple repeat. */
typedef struct {
    size_t start, end; /* of their values, or of the defaults, in the Enricher's `value_rows` */
    size_t count;      /* 0 for a miss */
} KeyRows;

/* What onMiss and onHit make of a record. */
typedef struct {
    OnMiss action; /* MISS_KEEP, MISS_DROP or MISS_REJECT */
    Slice key;     /* the first that calls for the removal; it lasts until the next lookup */
} RecordVerdict;

typedef struct {
    Reader *reader;
    QueryState *query_state; /* of the lookup's targets */
    Writer writer;

    const Table *table; /* the BoundLookup's, or one made from the document */
    const MissHints *hints;
    Counts counts;    /* in the current document */
    KeySample missed; /* in the current document */
    Buffer miss_log;  /* in a chunk that is read ahead: the packed arguments of each misses_note */
    KeyBuilder key_builder;

    size_t batch_size,
        batch_done;      /* how many targets have their keys made, and have been written */
    size_t full_size;    /* of what waits to be spliced, for enricher_is_full */
    size_t ready, taken; /* for the Pass: of the query's waiting targets, as of this lookup */

    VECTOR(size_t) key_ends, value_ends; /* for each target, where its keys and its values end */
    Neighbours neighbours;               /* only for a lookup that writes elements */
    LookupResult result;
    ValueRows value_rows;
    bool has_only_own_text; /* the key has one part, which is the target's own value */

    /* For a record under onMultiple repeat. Past `max_copies`, `key_rows` is left unfinished. */
    VECTOR(KeyRows) key_rows;
    size_t copies, max_copies; /* the product of the keys' counts of rows; and 0 outside a record */

    HitLog *hit_log; /* NULL until enricher_log_hits */
    size_t rank;     /* for the KeyOutcome */
    bool logs_hits;  /* for the current targets */
    ValueRows hit_values;
    Trial *trial; /* of the current document; NULL unless the run sets it */
} Enricher;

/* Free the enricher even if this fails. */
bool enricher_init(Enricher *enricher, const BoundLookup *bound, const RunContext *context,
                   Reader *reader, QueryState *query_state, EditList *edits);
void enricher_reset(Enricher *enricher);
void enricher_free(Enricher *enricher);

/* Has hits go to the pass's `log`, whenever that is on. `rank` counts its lookups from 1. */
void enricher_log_hits(Enricher *enricher, HitLog *log, size_t rank);

void enricher_use_table(Enricher *enricher, const Table *table, const MissHints *hints);

/* How many of the waiting targets that start before the offset `end` can be taken now. */
size_t enricher_ready(const Enricher *enricher, size_t end);

/* Looks up targets that lie in no record, and makes their edits. A key fails unless onMiss or onHit
 * keeps it, and so does one for which a record would be repeated. If the enricher becomes full,
 * this lowers `*count` to the number taken: splice, and call it with the rest before the queue
 * changes. After a failure too, `*count` is the number taken. */
bool enricher_take(Enricher *enricher, const Match *targets, size_t *count);

/* Whether so many edits have been made since enricher_note_spliced that they should be spliced. */
bool enricher_is_full(const Enricher *enricher);
void enricher_note_spliced(Enricher *enricher);

/* Looks up all the targets of one record. Fails if a key's policy is fail, or if the record would
 * stay but the text of a key is unknown. Under onMultiple repeat, set `max_copies` first; the hits
 * are then left for the caller to log. */
bool enricher_look_up_record(Enricher *enricher, const Match *targets, size_t count,
                             RecordVerdict *verdict);

/* Makes the edits for the targets that enricher_look_up_record has just kept. */
bool enricher_write_record(Enricher *enricher, const Match *targets, size_t count);

/* Makes the edits for one of those targets, with rows of the caller's choice. */
bool enricher_write_target(Enricher *enricher, const Match *target, TargetValues rows);

/* Adds the document's target statistics, and its counts if asked, to those of the Lookup. Returns
 * whether the document had a target. The caller holds the stage's mutex. */
bool enricher_report(const Enricher *enricher, bool adds_counts);
