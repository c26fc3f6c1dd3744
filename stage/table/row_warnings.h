/* Signs that a table is not what its user thinks, each reported once with its first row. */
#pragma once

#include "table/table.h"

/* The rows that show one sign. Zeroed, there are none. */
typedef struct {
    size_t count;
    RowPlace first;
    char text[80]; /* a cell of the first, or its beginning */
} Sightings;

typedef struct {
    Sightings keyless; /* rows with values but no key */
    Sightings rounded; /* keys such as 2.00123E+12 */
    Sightings notes;   /* skipped, since they look like notes and cannot be rows */
} RowWarnings;

void sightings_add(Sightings *sightings, Slice text, const RowPlace *place);

/* A quick test that every key which is_rounded_number accepts passes, spaces around it aside. */
static inline bool may_be_rounded_number(Slice key) {
    return key.size > 4 && (slice_end(key)[-3] == '+' || slice_end(key)[-1] == ' ');
}

/* Whether it is how a spreadsheet shows a number of 12 digits or more, with some of them lost. */
bool is_rounded_number(Slice key);

/* Leaves out of `found` what `reported`, of another lookup on the same rows, already covers. */
void row_warnings_subtract(RowWarnings *found, const RowWarnings *reported);

void row_warnings_send(const RowWarnings *found, const Warnings *warnings);

/* Whether a column would be written as column2 or the like only because hasColumnLabels was not
 * stated. If so, warns of it. */
bool warn_of_numbered_columns(const Table *table, const Warnings *warnings);
