#include "table/index.h"

#include "table/index/per_key_sql.h"

#include <endian.h>

const IndexType *index_type_for(const LookupSpec *lookup) {
    static const IndexType *const kinds[] = {[MATCH_EXACT] = NULL,
                                             [MATCH_FUZZY] = &fuzzy_index,
                                             [MATCH_PREFIX] = &prefix_index,
                                             [MATCH_DOMAIN] = &prefix_index,
                                             [MATCH_CIDR] = &prefix_index};
    return lookup->source.sql.parameters ? &per_key_sql_index
           : lookup->range_count         ? &range_index
                                         : kinds[lookup->match.value];
}

static void add_row(LookupResult *result, const Row *row, size_t distance) {
    RowMatch match = {.row = row, .distance = distance, .rank = distance};
    Slice position;
    row_values(row, &position, 1);
    memcpy(&match.position, position.data, sizeof match.position);
    match.position = le32toh(match.position);
    result->failed |= !VECTOR_ADD(result->matches, match);
}

void lookup_result_add(LookupResult *result, const Table *table, Rows rows, size_t distance) {
    bool all = table->lookup->on_multiple.value == MULTIPLE_ALL;
    for (const Row *row = rows.first; row;
         row = all || row == rows.last ? rows_next(rows, row) : rows.last)
        add_row(result, row, distance);
}

static int nearest_first(const void *left, const void *right) {
    const RowMatch *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : (a->position > b->position) - (a->position < b->position);
}

void lookup_result_add_packed(LookupResult *result, Slice fields) {
    Row *row = arena_take(&result->rows, sizeof *row + fields.size);
    result->failed |= !row;
    if (row) {
        memcpy(row->fields, fields.data, fields.size);
        add_row(result, row, 0);
    }
}

static bool are_alike(const Table *table, LookupResult *result, size_t count) {
    result->failed |= !VECTOR_RESERVE(result->values, table->width * 2 + 1);
    for (size_t i = 1; i < count && !result->failed; i++)
        if (table_rows_differ(table, result->matches.items[0].row, result->matches.items[i].row,
                              result->values.items))
            return false;
    return true;
}

static void choose(const Table *table, Slice shown, LookupResult *result) {
    size_t policy = table->lookup->on_multiple.value, best = 1;
    RowMatch *matches = result->matches.items;
    qsort(matches, result->matches.count, sizeof *matches, nearest_first);
    if (policy == MULTIPLE_ALL)
        return;
    while (best < result->matches.count && matches[best].rank == matches[0].rank)
        best++;
    bool tie_misses = table->kind == &fuzzy_index && !table->lookup->on_multiple.given;
    if (tie_misses && !are_alike(table, result, best)) {
        result->matches.count = 0;
        return;
    }
    if (policy == MULTIPLE_FAIL && !are_alike(table, result, best))
        error_set(&result->error, XMLENRICH_ERROR_DOCUMENT, NOWHERE,
                  "several rows fit the key '%.*s' equally, and onMultiple is fail", SHOWN(shown));
    matches[0] = matches[policy == MULTIPLE_FIRST ? 0 : best - 1];
    result->matches.count = 1;
}

bool index_find(const Table *table, Slice key, Slice shown, LookupResult *result) {
    result->matches.count = 0;
    result->inexact = result->failed = false;
    result->error.code = XMLENRICH_OK;
    if (key.size)
        table->kind->find(table, key, result);
    if (result->matches.count > 1)
        choose(table, shown, result);
    return result->failed ? FAIL_MEMORY(&result->error) : result->error.code == XMLENRICH_OK;
}

void lookup_result_free(LookupResult *result) {
    arena_free(&result->rows);
    free(result->matches.items);
    free(result->numbers.items);
    free(result->values.items);
}
