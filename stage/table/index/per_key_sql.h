/* A table that asks the database about each key, and remembers the latest answers. */
#pragma once

#include "table/index.h"

extern const Kind query_kind;

/* The index for a table whose columns are known; NULL on failure. `loading`'s limits and warnings
 * must outlive it. */
void *query_open(const Table *table, const Loading *loading, Error *error);
