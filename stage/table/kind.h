/* Kinds of table that match other than exactly. Their rows are in a hash table like any others,
 * under the keys that the Keyer makes; a kind adds an index that finds the rows which fit a key. */
#pragma once

#include "table/pattern.h"
#include "table/table.h"

/* The first of a row's values are the kind's: its position, then each range's start and end. */
enum { VALUE_POSITION, VALUE_BOUNDS };

typedef struct {
    const Row *row;
    size_t distance;
    uint32_t position; /* in the table */
} Match;

/* One thread's answer and scratch. Zeroed, it is ready. */
typedef struct {
    VECTOR(Match) matches;
    bool inexact;   /* the best of them is not the key itself */
    bool ambiguous; /* several with different values fit equally, and onMultiple is fail */
    bool failed;    /* memory ran out */
    VECTOR(uint32_t) numbers;
    Slices values;
} Probe;

#define AMBIGUOUS "several rows fit the key '%.*s' equally, and onMultiple is fail"

typedef struct Kind {
    /* NULL if memory ran out. */
    void *(*build)(const Table *table);
    /* Gives probe_add all the rows that fit `key`, or at least all that fit it best. */
    void (*find)(const Table *table, Slice key, Probe *probe);
    void (*release)(void *index);
} Kind;

extern const Kind longest_kind, fuzzy_kind, range_kind;

/* NULL for exact matching. */
const Kind *kind_for(const LookupSpec *lookup);

/* Leaves in `probe` the rows that onMultiple chooses, in the order in which they are written. */
void kind_find(const Table *table, Slice key, Probe *probe);

void probe_add(Probe *probe, const Table *table, Rows rows, size_t distance);
void probe_free(Probe *probe);
