#include "table/cell_index.h"

#include "base/text.h"
#include "key/number.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CANDIDATE_BITS = 20, CANDIDATE_MASK = (1 << CANDIDATE_BITS) - 1 };

bool cell_index_suits(const LookupSpec *lookup, size_t columns) {
    return !lookup->range_count && !lookup->source.sql.parameters &&
           lookup->keys.count * columns <= CANDIDATE_MASK;
}

void cell_index_init(CellIndex *index, const LookupSpec *lookup, size_t columns) {
    *index = (CellIndex){.lookup = lookup, .columns = columns};
}

void cell_index_free(CellIndex *index) {
    if (!index)
        return;
    free(index->entries.items);
    buffer_free(&index->scratch);
    *index = (CellIndex){0};
}

/* Hashes `text` as the key's part at `part` compares it. A key's hash is the sum over its parts, so
 * one part can be exchanged without hashing the others again. An empty text gives 0. */
static uint64_t hash_part(const LookupSpec *lookup, size_t part, Slice text, Buffer *scratch) {
    const KeySpec *key = &lookup->keys.items[part];
    if (key->trim.value)
        text = text_trim_invisible(text);
    if (text.size == 0)
        return 0;
    scratch->size = 0;
    if (key->type.value != KEY_NUMBER || !number_add_key(scratch, text))
        text_add_normalised(scratch, text,
                            (key->ignore_case.value ? FORM_FOLD_CASE : 0U) |
                                (lookup->remove_marks.value ? FORM_NO_MARKS : 0U));
    return XXH3_64bits_withSeed(buffer_slice(scratch).data, scratch->size, part);
}

bool cell_index_add_row(CellIndex *index, const Slice *cells, const size_t *key_cells) {
    const LookupSpec *lookup = index->lookup;
    Buffer *scratch = &index->scratch;
    if (!VECTOR_RESERVE(index->entries, cell_index_candidates(index)))
        return false;
    for (size_t part = 0; part < lookup->keys.count; part++) {
        uint64_t others = 0;
        for (size_t other = 0; other < lookup->keys.count; other++)
            if (other != part)
                others += hash_part(lookup, other, cells[key_cells[other]], scratch);
        for (size_t column = 0; column < index->columns; column++) {
            uint64_t hash =
                column == key_cells[part] ? 0 : hash_part(lookup, part, cells[column], scratch);
            if (hash)
                index->entries.items[index->entries.count++] =
                    (others + hash) << CANDIDATE_BITS | (part * index->columns + column);
        }
    }
    return !scratch->failed;
}

static int compare_entries(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void cell_index_finish(CellIndex *index) {
    uint64_t *entries = index->entries.items;
    if (index->entries.count == 0)
        return;
    qsort(entries, index->entries.count, sizeof *entries, compare_entries);
    size_t distinct = 1;
    for (size_t i = 1; i < index->entries.count; i++)
        if (entries[i] != entries[distinct - 1])
            entries[distinct++] = entries[i];
    index->entries.count = distinct;
}

void cell_index_count(const CellIndex *index, const Slice *parts, size_t *counts, Buffer *scratch) {
    uint64_t hash = 0;
    for (size_t part = 0; part < index->lookup->keys.count; part++)
        hash += hash_part(index->lookup, part, parts[part], scratch);
    uint64_t first = hash << CANDIDATE_BITS;
    const uint64_t *entries = index->entries.items;
    size_t low = 0;
    for (size_t high = index->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle] < first)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < index->entries.count && entries[low] - first <= CANDIDATE_MASK; low++)
        counts[entries[low] - first]++;
}
