/* Signs that a table is not what its user thinks, each reported once with its first row. */
#pragma once

#include "table/table.h"

/* The count of rows that show one sign, and the first such row. A zeroed one is empty. */
typedef struct {
    size_t count;
    RowPlace first;
    char text[80]; /* a cell of that row, cut short if it is long */
} SuspectRows;

typedef struct {
    SuspectRows keyless;        /* rows with values but no key */
    SuspectRows rounded;        /* keys such as 2.00123E+12 */
    SuspectRows floating_point; /* text keys such as 7.0 */
    SuspectRows notes;          /* skipped, since they look like notes and cannot be rows */
    SuspectRows trimmed;        /* regular expressions that had white space around them */
    SuspectRows unordered;      /* left out, since a `where` met a word for a number or a date */
} RowWarnings;

void suspect_rows_add(SuspectRows *suspects, Slice text, const RowPlace *place);

/* A quick test: if it is false, row_warnings_check_key would find nothing. */
static inline bool may_be_mangled_number(Slice key) {
    const char *end = slice_end(key);
    return key.size > 2 && (end[-3] == '+' || end[-2] == '.' || end[-1] == ' ');
}

/* Notes a part of a key that seems to have been changed by being saved as a number. */
__attribute__((noinline)) void row_warnings_check_key(RowWarnings *found, const KeySpec *spec,
                                                      Slice key, const RowPlace *place);

/* Leaves out of `found` what `reported`, of another lookup on the same rows, already covers. */
void row_warnings_subtract(RowWarnings *found, const RowWarnings *reported);

/* `rows` is how many the table has. */
void row_warnings_send(const RowWarnings *found, size_t rows, const Warnings *warnings);

/* Whether a column would be written as column2 or the like only because hasColumnLabels was not
 * stated. If so, sends a warning. */
bool warn_of_numbered_columns(const Table *table, const Warnings *warnings);
