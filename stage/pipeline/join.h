/* A lookup together with one version of its table, and the names that it writes. Immutable. */
#pragma once

#include "pipeline/lookup.h"
#include "table/table.h"

typedef struct {
    Slice name; /* with a NUL after it */
    uint32_t prefix_bit;
    VECTOR(const Column *) columns; /* the first of them that has a value gives it */
    bool mapped;                    /* by metadataMap */
} Output;

typedef struct {
    Lookup *lookup;
    Table table;
    VECTOR(Output) outputs;
    Arena strings;
} Join;

/* Works out the outputs, once the table is loaded. */
bool join_name_outputs(Join *join, Error *error);
void join_free(Join *join);

/* The row that a hit stands for. */
static inline const Row *join_choose(const Join *join, Rows rows) {
    return join->lookup->spec->on_multiple.value == MULTIPLE_FIRST ? rows.first : rows.last;
}

/* `values` are all of a row's. */
static inline Slice output_value(const Output *output, const Slice *values) {
    FOR_EACH (column, output->columns)
        if (values[(*column)->value].size)
            return values[(*column)->value];
    return SLICE("");
}

/* Whether one pass over the document gives what running `later` on the output of `earlier` would.
 */
bool joins_are_independent(const Join *earlier, const Join *later);
