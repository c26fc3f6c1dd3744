/* The values that a target's keys give: a row of them for each table row that counts. */
#pragma once

#include "enrich/output_columns.h"
#include "key/key.h"
#include "table/index.h"

/* Zero it, and set `join`. Running out of memory sets `failed`. */
typedef struct {
    const Join *join;
    Slices values;     /* for each row, one for each output; may be empty, or NO_VALUE */
    TextRanges ranges; /* if matches are replaced in place: for each row, where its key stands */
    Slices stored;
    Buffer joined;
    Arena distances;
    bool failed;
} Answer;

static inline void answer_clear(Answer *answer) {
    answer->values.count = answer->ranges.count = 0;
}

void answer_add_any(Answer *answer, Rows rows);

/* Adds the rows that onMultiple chooses or, for a miss, the defaults. */
static inline void answer_add(Answer *answer, Rows rows) {
    size_t width = answer->join->outputs.count;
    if (rows.first && rows.first == rows.last && answer->join->is_direct && width &&
        VECTOR_RESERVE(answer->values, width)) {
        row_values(rows.first, answer->values.items + answer->values.count, width);
        answer->values.count += width;
    } else {
        answer_add_any(answer, rows);
    }
}

/* The same for what a kind of table has found. */
void answer_add_matches(Answer *answer, const Probe *probe);

/* Gives `range` to the rows that have been added since the last call. */
void answer_locate(Answer *answer, TextRange range);

/* The rows of one target, within an answer. Whoever writes them may change them. */
typedef struct {
    Slice *values;
    size_t count;            /* of values */
    const TextRange *ranges; /* NULL unless matches are replaced in place */
} TargetValues;

/* The answer's values from `start` up to `end`. */
static inline TargetValues answer_values(const Answer *answer, size_t start, size_t end) {
    if (start == end)
        return (TargetValues){0};
    const TextRange *ranges =
        answer->ranges.count ? answer->ranges.items + start / answer->join->outputs.count : NULL;
    return (TargetValues){answer->values.items + start, end - start, ranges};
}

void answer_join_rows(Answer *answer, TargetValues *rows);

/* Makes several rows one, with each output's values joined by the valueSeparator. Empty values keep
 * their places, unless all are empty. The result lasts until the next call. */
static inline void answer_flatten(Answer *answer, TargetValues *rows) {
    if (rows->count > answer->join->outputs.count)
        answer_join_rows(answer, rows);
}

void answer_free(Answer *answer);
