/* A Spool that is read at any offset, in small pieces, through a cache of its file's blocks. Its
 * failures are those of a table. A zeroed ScratchFile is empty. */
#pragma once

#include "io/spool.h"

typedef struct {
    Spool spool;
    struct ScratchCache *cache; /* NULL until the spool has a file */
} ScratchFile;

static inline size_t scratch_size(const ScratchFile *scratch) {
    return spool_size(&scratch->spool);
}

bool scratch_add(ScratchFile *scratch, Slice bytes, Error *error);

/* Copies `size` bytes, which must have been added, from `offset` to `out`. */
bool scratch_read(ScratchFile *scratch, size_t offset, void *out, size_t size, Error *error);

/* Like scratch_read, but appends to a buffer. */
bool scratch_append_to(ScratchFile *scratch, size_t offset, Buffer *out, size_t size, Error *error);

void scratch_free(ScratchFile *scratch);

/* Reports errno as the fault of a temporary file. Returns false. */
bool scratch_fail(Error *error);
