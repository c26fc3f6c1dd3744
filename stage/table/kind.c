#include "table/kind.h"

const Kind *kind_for(const LookupSpec *lookup) {
    static const Kind *const kinds[] = {[MATCH_EXACT] = NULL,
                                        [MATCH_FUZZY] = &fuzzy_kind,
                                        [MATCH_PREFIX] = &longest_kind,
                                        [MATCH_DOMAIN] = &longest_kind,
                                        [MATCH_CIDR] = &longest_kind};
    return lookup->range_count ? &range_kind : kinds[lookup->match.value];
}

static void add_row(Probe *probe, const Row *row, size_t distance) {
    Match match = {row, distance, 0};
    Slice position;
    row_values(row, &position, 1);
    memcpy(&match.position, position.data, sizeof match.position);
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
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : (a->position > b->position) - (a->position < b->position);
}

static void check_alike(const Table *table, Probe *probe, size_t count) {
    probe->failed |= !VECTOR_RESERVE(probe->values, table->width * 2 + 1);
    for (size_t i = 1; i < count && !probe->failed; i++)
        probe->ambiguous |= table_rows_differ(table, probe->matches.items[0].row,
                                              probe->matches.items[i].row, probe->values.items);
}

void kind_find(const Table *table, Slice key, Probe *probe) {
    probe->matches.count = 0;
    probe->inexact = probe->ambiguous = probe->failed = false;
    if (key.size)
        table->kind->find(table, key, probe);
    size_t policy = table->lookup->on_multiple.value, best = 1;
    if (probe->matches.count < 2)
        return;
    Match *matches = probe->matches.items;
    qsort(matches, probe->matches.count, sizeof *matches, nearest_first);
    if (policy == MULTIPLE_ALL)
        return;
    while (best < probe->matches.count && matches[best].distance == matches[0].distance)
        best++;
    if (policy == MULTIPLE_FAIL)
        check_alike(table, probe, best);
    matches[0] = matches[policy == MULTIPLE_FIRST ? 0 : best - 1];
    probe->matches.count = 1;
}

void probe_free(Probe *probe) {
    free(probe->matches.items);
    free(probe->numbers.items);
    free(probe->values.items);
}
