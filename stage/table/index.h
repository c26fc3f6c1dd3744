/* Kinds of table other than exact keys in memory. Mostly their rows are in a hash table like any
 * others, under the keys that the KeyBuilder makes, and the kind adds an index that finds those
 * that fit. */
#pragma once

#include "key/pattern.h"
#include "table/table.h"

/* The first of a row's values are the kind's: its position, then each range's start and end. */
enum { VALUE_POSITION, VALUE_BOUNDS };

typedef struct {
    const Row *row;
    size_t distance;
    uint32_t position; /* in the table */
    size_t rank;       /* the lower, the better it fits; the distance, unless the kind changes it */
} RowMatch;

/* One thread's answer and scratch. Zeroed, it is ready. */
typedef struct {
    VECTOR(RowMatch) matches;
    bool inexact; /* the best of them is not the key itself */
    bool failed;  /* memory ran out */
    Error error;  /* if its code is not 0, there is no answer */
    Arena rows;   /* copies, which the caller empties once it has done with them */
    VECTOR(uint32_t) numbers;
    Slices values;
} LookupResult;

typedef struct IndexType {
    /* Returns NULL if memory ran out. It is NULL for a kind whose rows are elsewhere. */
    void *(*build)(const Table *table);
    /* Gives lookup_result_add all the rows that fit `key`, or at least all that fit it best. */
    void (*find)(const Table *table, Slice key, LookupResult *result);
    void (*release)(void *index);
} IndexType;

extern const IndexType prefix_index, fuzzy_index, range_index;

/* NULL for exact matching, in memory or in a table file. */
const IndexType *index_type_for(const LookupSpec *lookup);

/* Leaves in `result` the rows that onMultiple chooses, in the order in which they are written.
 * False if there is no answer; the probe's error has no place but that of a query. */
bool index_find(const Table *table, Slice key, Slice shown, LookupResult *result);

void lookup_result_add(LookupResult *result, const Table *table, Rows rows, size_t distance);
/* Adds a copy of the row that has these fields. */
void lookup_result_add_packed(LookupResult *result, Slice fields);
void lookup_result_free(LookupResult *result);
