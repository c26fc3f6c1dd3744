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
