/* The longest key that the wanted one begins with. Hosts and networks are spelt so that this also
 * finds the longest suffix of labels, and the narrowest network. */
#include "table/index.h"

/* The index has a bit for each size that some key has. */
static void *build(const Table *table) {
    unsigned char *sizes = calloc(hash_longest_key(table->rows) / 8 + 1, 1);
    Slice key;
    for (const Row *at = NULL; sizes && hash_next_key(table->rows, &at, &key);)
        sizes[key.size / 8] |= (unsigned char)(1U << key.size % 8);
    return sizes;
}

static void find(const Table *table, Slice key, LookupResult *result) {
    const unsigned char *sizes = table->index;
    Rows rows = {0};
    for (size_t size = smaller(key.size, hash_longest_key(table->rows)); size && !rows.first;
         size--) {
        if (sizes[size / 8] >> size % 8 & 1)
            rows = hash_find(table->rows, slice_head(key, size));
        result->inexact = size < key.size;
    }
    lookup_result_add(result, table, rows, 0);
}

const IndexType prefix_index = {build, find, free};
