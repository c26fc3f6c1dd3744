/* A lookup component as it lives in a stage: what it finds, and how it has fared. This part stays
 * the same when tables are loaded again. */
#pragma once

#include "pipeline/misses.h"
#include "xml/tally.h"

#include <stdatomic.h>

/* Warnings that a lookup gives only once. */
typedef enum { ONCE_REPLACED, ONCE_IN_ENTITY, ONCE_HEADER, ONCE_OWN_ROWS, ONCE_COUNT } Once;

typedef struct {
    size_t hits, misses; /* of keys */
    size_t unusable;     /* misses whose key was empty or did not parse */
    size_t inexact;      /* of the hits */
    size_t removed;      /* records dropped or rejected */
} Counts;

typedef struct {
    const LookupSpec *spec;
    Query targets, records, rows; /* the last is for rows that come from the document */
    atomic_bool warned[ONCE_COUNT];
    Misses *misses; /* NULL unless they are to be explained */

    /* Guarded by the stage's mutex. */
    Counts counts;
    Tally *tallies; /* one for each target */
} Lookup;

/* Release `lookup`, which starts zeroed, even if this fails. */
bool lookup_prepare(Lookup *lookup, const LookupSpec *spec, const Options *options, Error *error);
void lookup_release(Lookup *lookup);

/* The bit that stands for the prefix of `name` in an Element; 0 if it needs no declaration. */
uint32_t lookup_prefix_bit(const Lookup *lookup, Slice name);

static inline bool lookup_removes_records(const Lookup *lookup) {
    return lookup->spec->on_miss.value >= MISS_DROP;
}

static inline bool lookup_has_warned(Lookup *lookup, Once kind) {
    return atomic_load_explicit(&lookup->warned[kind], memory_order_relaxed);
}

/* True for only one caller. */
static inline bool lookup_may_warn(Lookup *lookup, Once kind) {
    return !lookup_has_warned(lookup, kind) && !atomic_exchange(&lookup->warned[kind], true);
}
