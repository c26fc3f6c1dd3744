#include "table/duplicates.h"

#include "table/builder.h"
#include "table/index.h"

#include <stdio.h>

void conflicts_note(Conflicts *conflicts, Slice key, const RowPlace *place) {
    if (conflicts->count++)
        return;
    conflicts->place = *place;
    key = text_whole_characters(slice_head(key, sizeof conflicts->key - 1));
    for (size_t i = 0, size = 0; i < key.size; i++)
        if (key.data[i] != KEY_EMPTY_PART)
            conflicts->key[size++] = (char)(key.data[i] == KEY_SEPARATOR ? '|' : key.data[i]);
}

/* Rules, and ranges that have ends, may overlap, and the values of a block list are never written.
 */
static bool are_allowed(const LookupSpec *lookup) {
    if (count_endless_ranges(lookup) < lookup->range_count)
        return true;
    return lookup->on_multiple.given
               ? lookup->on_multiple.value != MULTIPLE_FAIL
               : lookup_has_rules(lookup) || lookup->on_hit.value != MISS_KEEP;
}

bool conflicts_report(const Conflicts *conflicts, const LookupSpec *lookup,
                      const Warnings *warnings, Error *error) {
    if (conflicts->count == 0 || are_allowed(lookup))
        return true;
    /* A kind's own spelling of a key, as of a host or a bound, would mean nothing to people. */
    char key[sizeof conflicts->key + 2] = "of this row";
    if (!lookup->match->spell_key && !lookup->range_count)
        snprintf(key, sizeof key, "'%s'", conflicts->key);
    if (lookup->on_multiple.given) {
        error_set(error, XMLENRICH_ERROR_TABLE, NOWHERE,
                  "the key %s repeats with different values, and onMultiple is fail", key);
        return fail_at_row(&conflicts->place, error);
    }
    send_warning(warnings, conflicts->place.place,
                 "the key %s repeats with different values (%zu such in all); the last row wins, "
                 "unless onMultiple says otherwise",
                 key, conflicts->count);
    return true;
}

/* A row of a range table, with all its bounds as they are stored. */
typedef struct {
    const Row *row;
    Slice bounds;
    size_t number; /* among the rows of its key */
} BoundedRow;

static int by_bounds(const void *left, const void *right) {
    const BoundedRow *a = left, *b = right;
    int order = slice_compare(a->bounds, b->bounds);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* Notes the rows that have the key and the bounds of another, but other values. False if memory ran
 * out. */
static bool note_equal_bounds(const Table *table, Rows rows, Slice *room, Conflicts *conflicts) {
    VECTOR(BoundedRow) sorted = {0};
    size_t count = VALUE_BOUNDS + 2 * table->lookup->range_count;
    bool ok = true;
    for (const Row *row = rows.first; ok && row; row = rows_next(rows, row)) {
        row_values(row, room, count);
        Slice bounds = slice_between(slice_end(room[VALUE_POSITION]), slice_end(room[count - 1]));
        size_t number = sorted.count;
        ok = VECTOR_ADD(sorted, (BoundedRow){row, bounds, number});
    }
    if (sorted.count > 1)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, by_bounds);
    for (size_t i = 1; i < sorted.count; i++) {
        const BoundedRow *earlier = &sorted.items[i - 1], *later = &sorted.items[i];
        if (slice_equal(earlier->bounds, later->bounds) &&
            table_rows_differ(table, earlier->row, later->row, room))
            conflicts_note(conflicts, row_key(later->row), &later->row->loose.place);
    }
    free(sorted.items);
    return ok;
}

static void note_other_values(const Table *table, Rows rows, Slice *room, Conflicts *conflicts) {
    const Row *row = rows_next(rows, rows.first);
    while (row && !table_rows_differ(table, rows.first, row, room))
        row = rows_next(rows, row);
    if (row)
        conflicts_note(conflicts, row_key(row), &row->loose.place);
}

bool duplicates_check(const Table *table, const Warnings *warnings, Error *error) {
    const LookupSpec *lookup = table->lookup;
    if (are_allowed(lookup))
        return true;
    Slice *room =
        reallocarray(NULL, 2 * (table->width + lookup->range_count) + VALUE_BOUNDS, sizeof *room);
    bool ok = room != NULL;
    Conflicts conflicts = {0};
    for (size_t i = 0; ok && i < hash_repeated_count(table->rows); i++) {
        Rows rows = hash_repeated(table->rows, i);
        if (lookup->range_count)
            ok = note_equal_bounds(table, rows, room, &conflicts);
        else
            note_other_values(table, rows, room, &conflicts);
    }
    free(room);
    return ok ? conflicts_report(&conflicts, lookup, warnings, error) : FAIL_MEMORY(error);
}
