#include "table/duplicates.h"

#include "table/builder.h"

#include <stdio.h>

void conflicts_note(Conflicts *conflicts, Slice key, const RowPlace *place) {
    if (conflicts->count++)
        return;
    conflicts->place = *place;
    key = text_whole_characters(slice_head(key, sizeof conflicts->key - 1));
    for (size_t i = 0; i < key.size; i++)
        conflicts->key[i] = (char)(key.data[i] == KEY_SEPARATOR ? '|' : key.data[i]);
}

static bool are_allowed(const LookupSpec *lookup) {
    return lookup->range_count || (lookup_has_rules(lookup) && !lookup->on_multiple.given) ||
           (lookup->on_multiple.given && lookup->on_multiple.value != MULTIPLE_FAIL);
}

bool conflicts_report(const Conflicts *conflicts, const LookupSpec *lookup,
                      const Warnings *warnings, Error *error) {
    if (conflicts->count == 0 || are_allowed(lookup))
        return true;
    /* A kind's own spelling of a key, as of a host or a network, would mean nothing to people. */
    char key[sizeof conflicts->key + 2] = "of this row";
    if (!lookup->match->spell_key)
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

bool duplicates_check(const Table *table, const Warnings *warnings, Error *error) {
    if (are_allowed(table->lookup))
        return true;
    Slice *room = calloc(table->width * 2 + 1, sizeof *room);
    if (!room)
        return FAIL_MEMORY(error);
    Conflicts conflicts = {0};
    for (size_t i = 0; i < hash_repeated_count(table->rows); i++) {
        Rows rows = hash_repeated(table->rows, i);
        const Row *row = rows_next(rows, rows.first);
        while (row && !table_rows_differ(table, rows.first, row, room))
            row = rows_next(rows, row);
        if (row)
            conflicts_note(&conflicts, row_key(row), &row->loose.place);
    }
    free(room);
    return conflicts_report(&conflicts, table->lookup, warnings, error);
}
