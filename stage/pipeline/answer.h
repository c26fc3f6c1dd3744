/* The values that a target's keys give: a row of them for each table row that counts. */
#pragma once

#include "pipeline/join.h"
#include "table/kind.h"

/* Zero it, and set `join`. Running out of memory sets `failed`. */
typedef struct {
    const Join *join;
    Slices values; /* for each row, one for each output; an empty one is not written */
    Slices stored;
    Buffer joined;
    Arena distances;
    bool failed;
} Answer;

static inline void answer_clear(Answer *answer) {
    answer->values.count = 0;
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

void answer_join_rows(Answer *answer);

/* Makes several rows one, with each output's values joined by the valueSeparator. */
static inline void answer_flatten(Answer *answer) {
    if (answer->values.count > answer->join->outputs.count)
        answer_join_rows(answer);
}

void answer_free(Answer *answer);
