/* The share of a lookup's keys that hit: as text, and against the least that the user accepts. */
#pragma once

#include "enrich/lookup.h"

typedef struct {
    char text[32];
} PercentText;

/* Such as "66.7%". It has as many decimals as it takes to read as 0%, 100% or the percentage
 * `bound` only if it is exactly that. `whole` is not 0. */
PercentText format_percent(size_t part, size_t whole, double bound);

/* Fails if less than `least` percent of the lookup's keys hit, or if it had none. An unreadable key
 * counts as a miss. */
bool hit_rate_check(const char *lookup, const Counts *counts, double least, Error *error);
