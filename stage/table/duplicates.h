/* Keys that repeat with different values. */
#pragma once

#include "table/table.h"

/* Zeroed, there are none. */
typedef struct {
    size_t count;
    char key[160]; /* the first one's, or its beginning */
    RowPlace place;
} Conflicts;

/* `place` is that of the row that differs. */
void conflicts_note(Conflicts *conflicts, Slice key, const RowPlace *place);

/* Warns of them, fails, or lets them be, as onMultiple says. */
bool conflicts_report(const Conflicts *conflicts, const LookupSpec *lookup,
                      const Warnings *warnings, Error *error);

/* Both of those, for a table in memory. */
bool duplicates_check(const Table *table, const Warnings *warnings, Error *error);
