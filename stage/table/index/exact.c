/* The default kind of table: a key finds the rows that have the very same key. */
#include "table/index.h"

static void prefetch(LookupResult *result) {
    hash_cursor_start(&result->cursor, result->table->rows, result->keys->items,
                      result->keys->count);
}

/* The cursor steps through every key of the batch, also the empty ones that `find` never gets. */
static void find(const Table *table, Slice key, LookupResult *result) {
    (void)table, (void)key;
    while (result->cursor.at < result->next)
        result->peeked = hash_cursor_next(&result->cursor);
    result->rows = result->peeked;
}

const IndexType exact_index = {
    .word = "exact", .find = find, .prefetch = prefetch, .compiled_search = SEARCH_EXACT};
