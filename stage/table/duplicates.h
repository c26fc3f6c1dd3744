/* Finds and reports keys that a table repeats with different values. */
#pragma once

#include "table/table.h"

/* The count of such keys, and the first of them. A zeroed Conflicts is empty. */
typedef struct {
    size_t count;
    char key[160]; /* cut short if it is long */
    RowPlace place;
} Conflicts;

/* Counts one such key. `place` is where the row that differs stands. */
void conflicts_note(Conflicts *conflicts, Slice key, const RowPlace *place);

/* Warns of the conflicts, fails, or does nothing, as onMultiple says. */
bool conflicts_report(const Conflicts *conflicts, const LookupSpec *lookup,
                      const Warnings *warnings, Error *error);

/* Finds the conflicts in a table in memory, and calls conflicts_report. */
bool duplicates_check(const Table *table, const Warnings *warnings, Error *error);
