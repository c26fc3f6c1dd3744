/* CloverETL's hash join, in which the rows on each slave port are a table. */
#pragma once

#include "import/clover/transform.h"

#define HASH_JOINS "EXT_HASH_JOIN HASH_JOIN"

/* Adds a lookup for each slave, with its keys. */
JoinedTables hash_join_add(const Graph *graph, const FlowStep *join);
