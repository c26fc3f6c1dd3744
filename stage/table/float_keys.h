/* A data frame saves whole numbers as 7.0. If a column of text keys has nothing else, a document's
 * 7 is looked up as 7.0. A set of the key's parts has a bit for each. */
#pragma once

#include "key/key.h"
#include "table/table.h"

/* The parts that are compared exactly, as the text of their cells. */
uint32_t float_keys_possible(const LookupSpec *lookup);

/* Those of `parts` whose cells, at `positions` in one row, are empty or like 7.0. */
uint32_t float_keys_narrow(uint32_t parts, const Slice *cells, const size_t *positions);

/* Adds .0 to the whole numbers in the builder's keys, in each of the table's `float_parts` whose
 * type is not stated. */
bool float_keys_adapt(const Table *table, KeyBuilder *key_builder, Error *error);
