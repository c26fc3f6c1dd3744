/* Telling whether a looser setting would have turned a miss into a hit. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

typedef enum { HINT_CASE, HINT_MARKS, HINT_NUMBER, HINT_COUNT } MissHint;

extern const char *const hint_names[HINT_COUNT];

/* For each setting, the sorted hashes of the keys that it would change, as it would have them.
 * Zeroed, it is empty. */
typedef struct {
    VECTOR(uint64_t) changed[HINT_COUNT];
} MissHints;

/* False if memory ran out. */
bool miss_hints_build(MissHints *hints, const Table *table);
void miss_hints_free(MissHints *hints);

/* A bit for each MissHint that would make `key`, which has missed, hit. Only exact matching is
 * tried.
 */
unsigned miss_hints_try(const MissHints *hints, const Table *table, Slice key, Buffer *scratch);

/* Why a lookup's keys missed: the most frequent of them, in bounded memory, and what would have
 * mended them. Any thread may call these. */

typedef struct Misses Misses;

enum { MAX_MISSED_KEY_SIZE = 200, MAX_FREQUENT_KEYS = 10 };

typedef struct {
    char text[MAX_MISSED_KEY_SIZE];
    size_t size;
    size_t count; /* exact until more than a thousand different keys have missed; then a floor */
} MissedKey;

typedef struct {
    MissedKey keys[MAX_FREQUENT_KEYS];
    size_t key_count;
    size_t mended[HINT_COUNT];
} MissSummary;

/* NULL if memory ran out. */
Misses *misses_new(void);
void misses_free(Misses *misses);

/* `mended` is what miss_hints_try says. */
void misses_note(Misses *misses, Slice key, unsigned mended);
void misses_summarise(Misses *misses, MissSummary *summary);
