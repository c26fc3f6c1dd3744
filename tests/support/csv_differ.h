/* Holds the splitting of plain rows against libcsv. */
#pragma once

#include "base/slice.h"

/* Splits `table` with and without the short way, in a dialect and under limits that `choice` picks.
 * True if cells, lines or errors differ. Adds the number of plain rows to `*plain_rows`. */
bool splitters_differ(Slice table, unsigned choice, size_t *plain_rows);
