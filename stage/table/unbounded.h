/* Rows of a range table that have no bound at all, and so overlap every other row of their key. */
#pragma once

#include "table/hash.h"

typedef struct {
    Slice key;
    RowPlace place;
} UnboundedRow;

/* The unbounded rows that are allowed only if no other row has their key. Starts zeroed. */
typedef struct {
    VECTOR(UnboundedRow) rows;
    Arena keys;
} Unbounded;

/* Whether the one filled cell of such a row is a note, and not a name for all other values.
 * `would_win` says that the row would replace the ones above it. */
bool unbounded_is_note(Slice cell, bool would_win);

/* False if memory ran out. */
bool unbounded_add(Unbounded *unbounded, Slice key, const RowPlace *place);

/* The place of the first row of `unbounded` that shares its key with another row of `table`, or
 * NULL. */
const RowPlace *unbounded_find_overlap(const Unbounded *unbounded, const HashTable *table);

/* Fills `error`, without a place, with why an unbounded row is refused. Returns false. */
bool unbounded_fail(Error *error);

void unbounded_free(Unbounded *unbounded);
