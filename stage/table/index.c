#include "table/index.h"

#include "table/index/per_key_sql.h"

#include <endian.h>

const Kind *kind_for(const LookupSpec *lookup) {
    static const Kind *const kinds[] = {[MATCH_EXACT] = NULL,
                                        [MATCH_FUZZY] = &fuzzy_kind,
                                        [MATCH_PREFIX] = &longest_kind,
                                        [MATCH_DOMAIN] = &longest_kind,
                                        [MATCH_CIDR] = &longest_kind};
    return lookup->source.sql.parameters ? &query_kind
           : lookup->range_count         ? &range_kind
                                         : kinds[lookup->match.value];
}

static void add_row(Probe *probe, const Row *row, size_t distance) {
    Match match = {.row = row, .distance = distance, .rank = distance};
    Slice position;
    row_values(row, &position, 1);
    memcpy(&match.position, position.data, sizeof match.position);
    match.position = le32toh(match.position);
    probe->failed |= !VECTOR_ADD(probe->matches, match);
}

void probe_add(Probe *probe, const Table *table, Rows rows, size_t distance) {
    bool all = table->lookup->on_multiple.value == MULTIPLE_ALL;
    for (const Row *row = rows.first; row;
         row = all || row == rows.last ? rows_next(rows, row) : rows.last)
        add_row(probe, row, distance);
}

static int nearest_first(const void *left, const void *right) {
    const Match *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : (a->position > b->position) - (a->position < b->position);
}

void probe_add_packed(Probe *probe, Slice fields) {
    Row *row = arena_take(&probe->rows, sizeof *row + fields.size);
    probe->failed |= !row;
    if (row) {
        memcpy(row->fields, fields.data, fields.size);
        add_row(probe, row, 0);
    }
}

static bool are_alike(const Table *table, Probe *probe, size_t count) {
    probe->failed |= !VECTOR_RESERVE(probe->values, table->width * 2 + 1);
    for (size_t i = 1; i < count && !probe->failed; i++)
        if (table_rows_differ(table, probe->matches.items[0].row, probe->matches.items[i].row,
                              probe->values.items))
            return false;
    return true;
}

static void choose(const Table *table, Slice shown, Probe *probe) {
    size_t policy = table->lookup->on_multiple.value, best = 1;
    Match *matches = probe->matches.items;
    qsort(matches, probe->matches.count, sizeof *matches, nearest_first);
    if (policy == MULTIPLE_ALL)
        return;
    while (best < probe->matches.count && matches[best].rank == matches[0].rank)
        best++;
    bool tie_misses = table->kind == &fuzzy_kind && !table->lookup->on_multiple.given;
    if (tie_misses && !are_alike(table, probe, best)) {
        probe->matches.count = 0;
        return;
    }
    if (policy == MULTIPLE_FAIL && !are_alike(table, probe, best))
        error_set(&probe->error, XMLENRICH_ERROR_DOCUMENT, NOWHERE,
                  "several rows fit the key '%.*s' equally, and onMultiple is fail", SHOWN(shown));
    matches[0] = matches[policy == MULTIPLE_FIRST ? 0 : best - 1];
    probe->matches.count = 1;
}

bool kind_find(const Table *table, Slice key, Slice shown, Probe *probe) {
    probe->matches.count = 0;
    probe->inexact = probe->failed = false;
    probe->error.code = XMLENRICH_OK;
    if (key.size)
        table->kind->find(table, key, probe);
    if (probe->matches.count > 1)
        choose(table, shown, probe);
    return probe->failed ? FAIL_MEMORY(&probe->error) : probe->error.code == XMLENRICH_OK;
}

void probe_free(Probe *probe) {
    arena_free(&probe->rows);
    free(probe->matches.items);
    free(probe->numbers.items);
    free(probe->values.items);
}
