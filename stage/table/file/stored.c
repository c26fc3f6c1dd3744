#include "table/file/stored.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t stored_hash(Slice key) {
    return XXH3_64bits(key.data, key.size);
}

bool stored_row_is_whole(Slice row, size_t width) {
    Slice field;
    for (size_t i = 0; i <= larger(width, 1); i++)
        if (!stored_take_field(&row, &field) || (i == 1 && field.size != sizeof(uint32_t)))
            return false;
    return true;
}

void row_search_init(RowSearch *search, const Table *table, Slice key, LookupResult *result) {
    *search = (RowSearch){.table = table, .key = key, .hash = stored_hash(key), .result = result};
}

bool row_search_offer(const RowSearch *search, Slice row) {
    Slice rest = row, key;
    if (!stored_take_field(&rest, &key))
        return false;
    if (!slice_equal(key, search->key))
        return true;
    if (!stored_row_is_whole(row, search->table->width))
        return false;
    lookup_result_add_packed(search->result, row);
    return true;
}
