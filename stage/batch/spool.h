/* A Spool holds bytes until it is known whether they are wanted. Its memory is bounded: all but the
 * latest bytes go to a file with no name in $TMPDIR. A zeroed Spool is empty. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/sink.h"

typedef struct {
    Buffer recent;
    size_t in_file; /* how many bytes came before `recent` */
    bool has_file;
    int descriptor;
} Spool;

static inline size_t spool_size(const Spool *spool) {
    return spool->in_file + spool->recent.size;
}

bool spool_add(Spool *spool, Slice bytes, Error *error);

/* Gives the contents to `sink`, in pieces. `error` is filled only if they cannot be read back. */
bool spool_play(const Spool *spool, Sink sink, Error *error);

/* Leaves the spool empty. */
void spool_free(Spool *spool);
