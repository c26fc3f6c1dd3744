/* Rows as both formats of compiled table store them; see docs/compiled-tables.md. */
#pragma once

#include "table/index.h"

/* The hash under which a key's rows are stored. */
uint64_t stored_hash(Slice key);

/* Takes one field, with its size in front, off `rest`. False if the field runs past the end. */
static inline bool stored_take_field(Slice *rest, Slice *field) {
    size_t size_end = 0;
    while (size_end < rest->size && rest->data[size_end] & MORE_BITS)
        size_end++;
    if (size_end == rest->size || size_end >= MAX_SIZE_BYTES - 1)
        return false;
    *field = field_at(rest->data);
    if (field->size >= rest->size - size_end)
        return false;
    *rest = slice_between(slice_end(*field), slice_end(*rest));
    return true;
}

/* Whether the key and `width` values can be read without leaving the row. */
bool stored_row_is_whole(Slice row, size_t width);

/* A search for the rows that have exactly one key. */
typedef struct {
    const Table *table;
    Slice key;
    uint64_t hash;
    LookupResult *result; /* receives the rows found */
} RowSearch;

void row_search_init(RowSearch *search, const Table *table, Slice key, LookupResult *result);

/* Adds `row` to `search->result` if the row has the key. False if the row is malformed. */
bool row_search_offer(const RowSearch *search, Slice row);
