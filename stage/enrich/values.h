/* Collects the values to write for a target: one row of values for each table row that its keys
 * found, or for the defaults. */
#pragma once

#include "enrich/output_columns.h"
#include "key/key.h"
#include "table/index.h"

/* Running out of memory sets `failed`. */
typedef struct {
    const BoundLookup *bound;
    Slices values;     /* for each row, one for each output; may be empty, or NO_VALUE */
    TextRanges ranges; /* if matches are replaced in place: for each row, where its key stands */
    Slices stored;     /* the values of one table row */
    Buffer joined;     /* the text that value_rows_flatten made */
    Buffer filled;     /* the text of one template */
    Arena made;        /* the values of templates, and the digits of edit distances */
    size_t counted, counted_size; /* how many `values` value_rows_size has seen, and their bytes */
    bool failed;
} ValueRows;

static inline void value_rows_init(ValueRows *value_rows, const BoundLookup *bound) {
    *value_rows = (ValueRows){.bound = bound};
}

static inline void value_rows_clear(ValueRows *value_rows) {
    value_rows->values.count = value_rows->ranges.count = 0;
    value_rows->counted = value_rows->counted_size = 0;
}

/* The memory that the values take once they are written. */
static inline size_t value_rows_size(ValueRows *value_rows) {
    for (; value_rows->counted < value_rows->values.count; value_rows->counted++)
        value_rows->counted_size +=
            sizeof(Slice) + value_rows->values.items[value_rows->counted].size;
    return value_rows->counted_size;
}

/* value_rows_add without its shortcut for one row of an exact table. */
void value_rows_add_slowly(ValueRows *value_rows, const LookupResult *result);

/* Adds the rows that onMultiple chooses or, for a miss, the defaults. */
static inline void value_rows_add(ValueRows *value_rows, const LookupResult *result) {
    Rows rows = result->rows;
    size_t width = value_rows->bound->outputs.count;
    if (rows.first && rows.first == rows.last && value_rows->bound->is_direct && width &&
        VECTOR_RESERVE(value_rows->values, width)) {
        row_values(rows.first, value_rows->values.items + value_rows->values.count, width);
        value_rows->values.count += width;
    } else {
        value_rows_add_slowly(value_rows, result);
    }
}

/* Gives `range` to the rows that have been added since the last call. */
void value_rows_locate(ValueRows *value_rows, TextRange range);

/* The rows of one target, within a ValueRows. The Writer may change them. */
typedef struct {
    Slice *values;
    size_t count;            /* of values */
    const TextRange *ranges; /* NULL unless matches are replaced in place */
} TargetValues;

/* The values from the index `start` up to `end`. */
static inline TargetValues value_rows_slice(const ValueRows *value_rows, size_t start, size_t end) {
    if (start == end)
        return (TargetValues){0};
    const TextRange *ranges =
        value_rows->ranges.count
            ? value_rows->ranges.items + start / value_rows->bound->outputs.count
            : NULL;
    return (TargetValues){value_rows->values.items + start, end - start, ranges};
}

/* The slow path of value_rows_flatten. */
void value_rows_join(ValueRows *value_rows, TargetValues *rows);

/* Makes several rows one, with each output's values joined by the valueSeparator. Empty values keep
 * their places, unless all are empty. The result lasts until the next call. */
static inline void value_rows_flatten(ValueRows *value_rows, TargetValues *rows) {
    if (rows->count > value_rows->bound->outputs.count)
        value_rows_join(value_rows, rows);
}

void value_rows_free(ValueRows *value_rows);
