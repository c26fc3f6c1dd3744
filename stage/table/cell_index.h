/* A CellIndex tells which columns of a table hold a key, so that a better key column can be named.
 * It is filled while the rows are read, so it has the columns that the table does not store, and
 * needs no second reading of the source. It keeps eight bytes for each cell.
 *
 * A candidate is one column in the place of one part of the key. Its number is the part's index
 * times the number of columns, plus the column's index. */
#pragma once

#include "base/buffer.h"
#include "config/specs.h"

typedef struct CellIndex {
    const LookupSpec *lookup;
    size_t columns;
    VECTOR(uint64_t) entries; /* a key's hash, with a candidate in its low bits */
    Buffer scratch;
} CellIndex;

/* Whether a table of this lookup, with so many columns, can have a CellIndex. */
bool cell_index_suits(const LookupSpec *lookup, size_t columns);

void cell_index_init(CellIndex *index, const LookupSpec *lookup, size_t columns);

/* `index` may be NULL, or freed already. */
void cell_index_free(CellIndex *index);

/* `key_cells` has the column of each part of the key. False if memory ran out. */
bool cell_index_add_row(CellIndex *index, const Slice *cells, const size_t *key_cells);

/* Call this after the last row. Any thread may then search. */
void cell_index_finish(CellIndex *index);

static inline size_t cell_index_candidates(const CellIndex *index) {
    return index->lookup->keys.count * index->columns;
}

/* Adds 1 to `counts` for each candidate that has the key with these `parts`. Running out of memory
 * sets `scratch->failed`. */
void cell_index_count(const CellIndex *index, const Slice *parts, size_t *counts, Buffer *scratch);
