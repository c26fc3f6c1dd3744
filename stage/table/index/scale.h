/* The distinct values of one dimension of a table of ranges, and the rank of any value among them.
 */
#pragma once

#include "base/vector.h"

#include <stdint.h>

/* A zeroed Scale is empty. Add to `values`, and call scale_finish. No value may hold a NUL. */
typedef struct {
    Slices values;
    uint64_t *heads; /* the first eight bytes of each, which settle most comparisons */
} Scale;

/* Sorts the values and drops those that repeat. False if memory ran out. */
bool scale_finish(Scale *scale);
void scale_free(Scale *scale);

/* Ranks each of `count` values: 2n + 1 if it is the scale's value n, and 2n if it lies between the
 * values n - 1 and n. Many values take less time each than one. */
void scale_rank(const Scale *scale, const Slice *values, size_t count, uint32_t *ranks);

static inline uint32_t scale_top_rank(const Scale *scale) {
    return (uint32_t)(2 * scale->values.count);
}
