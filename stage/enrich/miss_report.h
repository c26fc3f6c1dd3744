/* Explains a lookup's misses: which keys missed most often, and which looser setting would have
 * turned a miss into a hit. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

typedef enum { HINT_CASE, HINT_MARKS, HINT_NUMBER, HINT_COUNT } MissHint;

extern const char *const hint_names[HINT_COUNT];

/* For each MissHint, the sorted hashes of the table's keys that the setting would change, in their
 * changed form. A zeroed MissHints is empty. */
typedef struct {
    VECTOR(uint64_t) changed[HINT_COUNT];
} MissHints;

/* False if memory ran out. */
bool miss_hints_build(MissHints *hints, const Table *table);
void miss_hints_free(MissHints *hints);

/* A bit for each MissHint that would make the missed `key` hit. Only exact matching is tried. */
unsigned miss_hints_try(const MissHints *hints, const Table *table, Slice key, Buffer *scratch);

/* Counts a lookup's most frequent missed keys, in bounded memory, and the misses that each MissHint
 * would have mended. Any thread may call the misses_ functions. */
typedef struct Misses Misses;

enum { MAX_MISSED_KEY_SIZE = 200, MAX_FREQUENT_KEYS = 10 };

typedef struct {
    char text[MAX_MISSED_KEY_SIZE];
    size_t size;
    size_t count; /* exact until over a thousand different keys have missed; then a lower bound */
} MissedKey;

typedef struct {
    MissedKey keys[MAX_FREQUENT_KEYS];
    size_t key_count;
    size_t mended[HINT_COUNT];
    bool is_exact; /* no count is too low */
} MissSummary;

/* NULL if memory ran out. */
Misses *misses_new(void);
void misses_free(Misses *misses);

/* `mended` is the result of miss_hints_try. */
void misses_note(Misses *misses, Slice key, unsigned mended);
void misses_summarise(Misses *misses, MissSummary *summary);

/* These two are for a Misses that only one thread uses. */
void misses_clear(Misses *misses);
void misses_pack(const Misses *misses, Buffer *out);

/* Adds the counts of the packed Misses that it takes off the front of `*packed`. */
void misses_merge(Misses *misses, Slice *packed);
