/* A table that asks the database about each key, and remembers the latest answers. */
#pragma once

#include "table/index.h"

/* The index for a table whose columns are known; NULL on failure. `limits` and `warnings` must
 * outlive the index. */
void *per_key_sql_open(const Table *table, const Limits *limits, const Warnings *warnings,
                       Error *error);
