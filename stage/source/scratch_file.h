/* Bytes that are written once and then read at any offset, in bounded memory: past a few megabytes
 * they move to a file with no name in $TMPDIR. A zeroed ScratchFile is empty. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    Buffer recent;  /* the bytes that are not in the file */
    size_t in_file; /* how many bytes came before `recent` */
    int descriptor;
    struct ScratchCache *cache; /* of the file's blocks; NULL until there is a file */
} ScratchFile;

static inline size_t scratch_size(const ScratchFile *scratch) {
    return scratch->in_file + scratch->recent.size;
}

bool scratch_add(ScratchFile *scratch, Slice bytes, Error *error);

/* Copies `size` bytes, which must have been added, from `offset` to `out`. */
bool scratch_read(ScratchFile *scratch, size_t offset, void *out, size_t size, Error *error);

/* Like scratch_read, but appends to a buffer. */
bool scratch_append_to(ScratchFile *scratch, size_t offset, Buffer *out, size_t size, Error *error);

void scratch_free(ScratchFile *scratch);

/* Reports errno as the fault of a temporary file. Returns false. */
bool scratch_fail(Error *error);
