#include "table/unbounded.h"

#include "source/csv/cells.h"

bool unbounded_is_note(Slice cell, bool would_win) {
    static const char *const catch_alls[] = {"any",      "all other", "other", "everything",
                                             "anything", "out of",    NULL};
    cell = text_trim(cell);
    size_t words = cell_count_words(cell);
    if (cell_ends_with(cell, ":") || (words > 1 && would_win))
        return true;
    return words > 2 && !cell_leading_word(cell, catch_alls);
}

bool unbounded_add(Unbounded *unbounded, Slice key, const RowPlace *place) {
    Slice copy = {arena_copy(&unbounded->keys, key), key.size};
    return copy.data && VECTOR_ADD(unbounded->rows, (UnboundedRow){copy, *place});
}

const RowPlace *unbounded_find_overlap(const Unbounded *unbounded, const HashTable *table) {
    FOR_EACH (row, unbounded->rows) {
        Rows rows = hash_find(table, row->key);
        if (rows.first && rows_next(rows, rows.first))
            return &row->place;
    }
    return NULL;
}

bool unbounded_fail(Error *error) {
    return FAIL_TABLE(error, NOWHERE,
                      "this row has no bound at all, so it would overlap every other range; remove "
                      "it if it is a note, or set onMultiple to say which row wins");
}

void unbounded_free(Unbounded *unbounded) {
    free(unbounded->rows.items);
    arena_free(&unbounded->keys);
}
