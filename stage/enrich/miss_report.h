/* Telling whether a looser setting would have turned a miss into a hit. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

typedef enum { MEND_CASE, MEND_MARKS, MEND_NUMBER, MEND_COUNT } Mend;

extern const char *const mend_names[MEND_COUNT];

/* For each setting, the sorted hashes of the keys that it would change, as it would have them.
 * Zeroed, it is empty. */
typedef struct {
    VECTOR(uint64_t) changed[MEND_COUNT];
} Mender;

/* False if memory ran out. */
bool mender_build(Mender *mender, const Table *table);
void mender_free(Mender *mender);

/* A bit for each Mend that would make `key`, which has missed, hit. Only exact matching is tried.
 */
unsigned mender_try(const Mender *mender, const Table *table, Slice key, Buffer *scratch);

/* Why a lookup's keys missed: the most frequent of them, in bounded memory, and what would have
 * mended them. Any thread may call these. */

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
