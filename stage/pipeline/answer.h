/* The values that a target's keys give: a row of them for each table row that counts. */
#pragma once

#include "pipeline/join.h"
#include "table/pattern.h"

/* Zero it, and set `join`. Running out of memory sets `failed`. */
typedef struct {
    const Join *join;
    Slices values; /* for each row, one for each output; an empty one is not written */
    Slices stored;
    Buffer joined;
    bool failed;
} Answer;

static inline void answer_clear(Answer *answer) {
    answer->values.count = 0;
}

/* Adds the rows that onMultiple chooses or, for a miss, the defaults. */
void answer_add(Answer *answer, Rows rows);

void answer_join_rows(Answer *answer);

/* Makes several rows one, with each output's values joined by the valueSeparator. */
static inline void answer_flatten(Answer *answer) {
    if (answer->values.count > answer->join->outputs.count)
        answer_join_rows(answer);
}

void answer_free(Answer *answer);
