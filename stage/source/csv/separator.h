/* Detecting the separator by how consistently it splits a table's first rows. */
#pragma once

#include "source/csv/sample.h"

typedef struct {
    char best;          /* 0 if no row has any of the usual separators */
    char rival;         /* one that does just as well, or 0 */
    size_t line, count; /* of the first row that `best` splits, and its cells */
} SeparatorChoice;

/* The dialect and its sample have no separator yet. */
SeparatorChoice separator_choose(const Sample *sample, const Dialect *dialect);
