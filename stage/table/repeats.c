#include "table/repeats.h"

#include "table/builder.h"

/* The first of `rows` whose values are not those of the first, or NULL. `room` holds two rows. */
static const Row *find_conflict(const Table *table, Rows rows, Slice *room) {
    for (const Row *row = rows.first; (row = rows_next(rows, row));)
        if (table_rows_differ(table, rows.first, row, room))
            return row;
    return NULL;
}

static bool report(const Table *table, const Row *example, size_t count, const Warnings *warnings,
                   Error *error) {
    bool fails = table->lookup->on_multiple.given;
    Buffer key = {0};
    /* Hosts and networks are stored in a spelling that would mean nothing to people. */
    bool readable = table->lookup->match.value < MATCH_DOMAIN;
    buffer_add_text(&key, readable ? "'" : "of this row");
    key_describe(&key, slice_head(row_key(example), readable ? 150 : 0));
    buffer_add_text(&key, readable ? "'" : "");
    if (fails)
        error_set(error, XMLENRICH_ERROR_TABLE, NOWHERE,
                  "the key %.*s repeats with different values, and onMultiple is fail",
                  SHOWN(buffer_slice(&key)));
    else
        send_warning(warnings, example->loose.place.place,
                     "the key %.*s repeats with different values (%zu such in all); the last row "
                     "wins, unless onMultiple says otherwise",
                     SHOWN(buffer_slice(&key)), count);
    buffer_free(&key);
    return !fails || fail_at_row(&example->loose.place, error);
}

bool repeats_check(const Table *table, const Warnings *warnings, Error *error) {
    Number policy = table->lookup->on_multiple;
    if (table->lookup->range_count || (policy.given && policy.value != MULTIPLE_FAIL))
        return true;
    Slice *room = calloc(table->width * 2 + 1, sizeof *room);
    if (!room)
        return FAIL_MEMORY(error);
    const Row *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < hash_repeated_count(table->rows); i++) {
        const Row *conflict = find_conflict(table, hash_repeated(table->rows, i), room);
        count += conflict != NULL;
        example = example ? example : conflict;
    }
    free(room);
    return !example || report(table, example, count, warnings, error);
}
