#include "table/index.h"

#include <endian.h>

#define LIST_INDEX_TYPE(name) &(name),
const IndexType *const match_kinds[] = {MATCH_KINDS(LIST_INDEX_TYPE) NULL};

const IndexType *index_type_for(const LookupSpec *lookup) {
    if (lookup->source.sql.parameters)
        return &per_key_sql_index;
    return lookup->range_count ? &range_index : lookup->match;
}

size_t table_longest_key(const Table *table) {
    if (table->type->compiled_search != SEARCH_NONE)
        return hash_longest_key(table->rows);
    size_t longest =
        table->type == &compiled_index ? table->longest_stored : table->type->max_key_size;
    return longest ? longest : SIZE_MAX;
}

void lookup_result_start(LookupResult *result, const Table *table, const Slices *keys,
                         const Slices *shown) {
    result->table = table;
    result->keys = keys;
    result->shown = shown;
    result->next = result->ahead.end = 0;
    result->failed = false;
    result->error.code = XMLENRICH_OK;
    arena_empty(&result->copies);
    if (table->type->prefetch)
        table->type->prefetch(result);
}

static void add_row(LookupResult *result, const Row *row, size_t distance) {
    RowMatch match = {.row = row, .distance = distance, .rank = distance};
    Slice position;
    row_values(row, &position, 1);
    memcpy(&match.position, position.data, sizeof match.position);
    match.position = le32toh(match.position);
    result->failed |= !VECTOR_ADD(result->matches, match);
}

/* Unless onMultiple is all, only the first and the last row of a key can be chosen. */
void lookup_result_add(LookupResult *result, const Table *table, Rows rows, size_t distance) {
    bool all = table->lookup->on_multiple.value == MULTIPLE_ALL;
    for (const Row *row = rows.first; row;
         row = all || row == rows.last ? rows_next(rows, row) : rows.last)
        add_row(result, row, distance);
}

void lookup_result_find_empty(LookupResult *result, Slice key) {
    const Table *table = result->table;
    if (table->lookup->match_empty.value && table->type == table->lookup->match &&
        !table_is_exact(table))
        lookup_result_add(result, table, hash_find(table->rows, key), 0);
    else
        table->type->find(table, key, result);
}

static int nearest_first(const void *left, const void *right) {
    const RowMatch *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? 1 : -1;
    return (a->position > b->position) - (a->position < b->position);
}

void lookup_result_add_packed(LookupResult *result, Slice fields) {
    Row *row = arena_take(&result->copies, sizeof *row + fields.size);
    result->failed |= !row;
    if (row) {
        memcpy(row->fields, fields.data, fields.size);
        add_row(result, row, 0);
    }
}

/* Whether the first `count` matches would all write the same values. */
static bool are_alike(const Table *table, LookupResult *result, size_t count) {
    result->failed |= !VECTOR_RESERVE(result->values, table->width * 2 + 1);
    for (size_t i = 1; i < count && !result->failed; i++)
        if (table_rows_differ(table, result->matches.items[0].row, result->matches.items[i].row,
                              result->values.items))
            return false;
    return true;
}

void lookup_result_choose(LookupResult *result) {
    const Table *table = result->table;
    OnMultiple policy = table->lookup->on_multiple.value;
    size_t best = 1;
    RowMatch *matches = result->matches.items;
    qsort(matches, result->matches.count, sizeof *matches, nearest_first);
    if (policy == MULTIPLE_ALL)
        return;
    while (best < result->matches.count && matches[best].rank == matches[0].rank)
        best++;
    bool tie_misses = table->type->is_fuzzy && !table->lookup->on_multiple.given;
    if (tie_misses && !are_alike(table, result, best)) {
        result->matches.count = 0;
        return;
    }
    if (policy == MULTIPLE_FAIL && !are_alike(table, result, best))
        error_set(&result->error, XMLENRICH_ERROR_DOCUMENT, NOWHERE,
                  "several rows fit the key '%.*s' equally, and onMultiple is fail",
                  SHOWN(result->shown->items[result->next - 1]));
    matches[0] = matches[policy == MULTIPLE_FIRST ? 0 : best - 1];
    result->matches.count = 1;
}

void lookup_result_free(LookupResult *result) {
    arena_free(&result->copies);
    buffer_free(&result->ahead.bytes);
    free(result->matches.items);
    free(result->numbers.items);
    free(result->values.items);
}
