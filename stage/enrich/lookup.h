/* The part of a lookup that stays the same when its table is reloaded: its compiled queries, its
 * statistics, and the warnings that it has given. */
#pragma once

#include "enrich/key_sample.h"
#include "enrich/trial.h"
#include "key/key.h"
#include "match/path_hints.h"
#include "table/index.h"

#include <stdatomic.h>

/* Warnings that a lookup gives only once. */
typedef enum {
    ONCE_REPLACED,
    ONCE_UNTAGGED,
    ONCE_HEADER,
    ONCE_DOCUMENT_ROWS,
    ONCE_UNREADABLE,
    ONCE_UNKNOWN,
    ONCE_OTHER_NODE,
    ONCE_NO_TARGET,
    ONCE_REPEATED,
    ONCE_COUNT
} OneTimeWarning;

typedef struct {
    size_t hits, misses; /* of keys */
    size_t unreadable; /* keys that did not parse, or whose text is unknown: not among the misses */
    size_t empty;      /* misses whose key was empty */
    size_t inexact;    /* of the hits */
    size_t removed;    /* records dropped or rejected */
    size_t added;      /* copies of records, under onMultiple repeat */
    size_t spared;     /* hits that a trial went past, though onHit is fail */
    size_t spared_keyless; /* and records, though onNoKey is fail */
} Counts;

static inline void counts_add(Counts *sum, const Counts *more) {
    sum->hits += more->hits;
    sum->misses += more->misses;
    sum->unreadable += more->unreadable;
    sum->empty += more->empty;
    sum->inexact += more->inexact;
    sum->removed += more->removed;
    sum->added += more->added;
    sum->spared += more->spared;
    sum->spared_keyless += more->spared_keyless;
}

typedef struct {
    const LookupSpec *spec;
    Query targets, records, rows; /* the last is for rows that come from the document */
    atomic_bool warned[ONCE_COUNT];
    Misses *misses;     /* NULL unless misses are to be explained */
    bool spares_misses; /* onMiss is fail, but a trial has changed it to keep */

    /* Guarded by the stage's mutex. */
    Counts counts;
    KeySample missed;
    Trial trial;               /* empty without the option "trial" */
    TargetStats *target_stats; /* one for each target */
    TargetStats record_stats;
} Lookup;

/* Release `lookup`, which starts zeroed, even if this fails. */
bool lookup_prepare(Lookup *lookup, const LookupSpec *spec, const Options *options, Error *error);
void lookup_release(Lookup *lookup);

/* Whether the lookup has a table of its own, and neither asks a database nor reads the document. */
static inline bool spec_loads_rows(const LookupSpec *spec) {
    return !spec->source.sql.parameters && !source_is_document(&spec->source);
}

/* The URI that the configuration binds the prefix of `name` to; empty if there is none. */
Slice lookup_bound_uri(const Lookup *lookup, Slice name);

/* Like lookup_bound_uri, for a name in the fragment. An xmlns in the fragment comes first. */
Slice lookup_node_uri(const Lookup *lookup, const FragmentNode *node);

/* Gives the warning ONCE_UNREADABLE, of the first key that `key_builder` could not read. */
void lookup_warn_unreadable(const KeyBuilder *key_builder, const Warnings *warnings, Place place);

/* After a trial: the setting, such as "onMiss", that would have stopped a real run; or NULL. */
const char *lookup_stopping_policy(const Lookup *lookup);

/* Whether the result's latest key would have found the table's header, had that been a row, and no
 * better row. The warning ONCE_HEADER then says so. */
bool result_fits_header(const LookupResult *result);
void warn_of_header_as_row(const LookupResult *result, const Warnings *warnings, Place place);

static inline bool lookup_has_warned(Lookup *lookup, OneTimeWarning kind) {
    return atomic_load_explicit(&lookup->warned[kind], memory_order_relaxed);
}

/* True for only the first caller with this `kind`, on any thread. */
static inline bool lookup_may_warn(Lookup *lookup, OneTimeWarning kind) {
    return !lookup_has_warned(lookup, kind) && !atomic_exchange(&lookup->warned[kind], true);
}
