/* Why a lookup's keys missed: the most frequent of them, in bounded memory, and what would have
 * mended them. Any thread may call these. */
#pragma once

#include "table/mend.h"

typedef struct Misses Misses;

enum { LONGEST_MISSED_KEY = 200, MOST_FREQUENT = 10 };

typedef struct {
    char text[LONGEST_MISSED_KEY];
    size_t size;
    size_t count; /* exact until more than a thousand different keys have missed; then a floor */
} MissedKey;

typedef struct {
    MissedKey keys[MOST_FREQUENT];
    size_t key_count;
    size_t mended[MEND_COUNT];
} MissSummary;

/* NULL if memory ran out. */
Misses *misses_new(void);
void misses_free(Misses *misses);

/* `mended` is what mender_try says. */
void misses_note(Misses *misses, Slice key, unsigned mended);
void misses_summarise(Misses *misses, MissSummary *summary);
