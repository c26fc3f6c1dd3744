/* Keys that repeat with different values. */
#pragma once

#include "table/table.h"

/* Warns of them, fails, or lets them be, as the table's onMultiple says. */
bool repeats_check(const Table *table, const Warnings *warnings, Error *error);
