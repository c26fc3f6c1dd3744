/* Reads a `where` as a column, a relation and a value. */
#pragma once

#include "source/source.h"

/* A sign such as <=, and the places of a cell, relative to the value, that pass it. */
typedef struct {
    const char *sign;
    bool below, equal, above;
} Relation;

typedef struct Comparison {
    Setting column;
    const Relation *relation;
    Slice value;
    KeyType type; /* KEY_NUMBER or KEY_DATE if `value` is one and the relation takes it as one */
} Comparison;

/* A label may hold signs, so the labels of `header` decide where a test is cut. If `header` is NULL
 * or has no label that fits, that is at the first sign. The result borrows from `condition` and
 * `strings`. */
bool comparison_read(Comparison *comparison, const Condition *condition, const Header *header,
                     Arena *strings, Error *error);

/* Whether the relation is <, <=, > or >=. */
static inline bool comparison_is_ordered(const Comparison *comparison) {
    return comparison->relation->below != comparison->relation->above;
}

static inline bool comparison_is_equality(const Comparison *comparison) {
    return !comparison->relation->below && !comparison->relation->above;
}

/* Whether `text` is four digits, a hyphen and two digits, as a month is in ISO 8601. */
bool is_iso_month(Slice text);
