/* Rows as both formats of compiled table store them; docs/table-file.md describes them. */
#pragma once

#include "table/index.h"

/* The hash under which a key's rows are stored. */
uint64_t stored_hash(Slice key);

/* Takes one field, with its size in front, off `rest`. False if it would pass the end. */
static inline bool stored_take_field(Slice *rest, Slice *field) {
    size_t head = 0;
    while (head < rest->size && rest->data[head] & MORE_BITS)
        head++;
    if (head == rest->size || head >= MAX_SIZE_BYTES - 1)
        return false;
    *field = field_at(rest->data);
    if (field->size >= rest->size - head)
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
    LookupResult *result; /* receives them */
} RowSearch;

void row_search_init(RowSearch *search, const Table *table, Slice key, LookupResult *result);

/* Adds `row` to the probe if it has the key. False if the row is malformed. */
bool row_search_offer(const RowSearch *search, Slice row);
