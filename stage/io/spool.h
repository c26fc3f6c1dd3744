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
    size_t memory_limit; /* the most that `recent` may grow to; 0 for 1 MiB */
} Spool;

static inline size_t spool_size(const Spool *spool) {
    return spool->in_file + spool->recent.size;
}

bool spool_add(Spool *spool, Slice bytes, Error *error);

/* Gives the contents to `sink`, in pieces. `error` is filled only if they cannot be read back. */
bool spool_play(const Spool *spool, Sink sink, Error *error);

/* Some of a spool's contents. Several threads may read a spool that none adds to. */
typedef struct {
    const Spool *spool;
    size_t start, size;
} SpoolPart;

static inline SpoolPart spool_whole(const Spool *spool) {
    return (SpoolPart){spool, 0, spool_size(spool)};
}

static inline SpoolPart part_from(SpoolPart part, size_t start) {
    return (SpoolPart){part.spool, part.start + start, part.size - start};
}

/* The first `size` bytes, or all if there are fewer. */
static inline SpoolPart part_head(SpoolPart part, size_t size) {
    return (SpoolPart){part.spool, part.start, smaller(part.size, size)};
}

/* Like spool_play, for a part. */
bool part_play(SpoolPart part, Sink sink, Error *error);

/* Gives all of `part` as one slice, which is in the spool's memory or else in `room`. */
bool part_view(SpoolPart part, Buffer *room, Slice *view, Error *error);

/* `part` must be of another spool. */
bool spool_add_part(Spool *spool, SpoolPart part, Error *error);

/* Drops what follows the first `size` bytes. */
bool spool_truncate(Spool *spool, size_t size, Error *error);

/* Returns the contents, and leaves the spool empty. */
static inline Spool spool_take(Spool *spool) {
    Spool contents = *spool;
    *spool = (Spool){0};
    return contents;
}

/* Leaves the spool empty. */
void spool_free(Spool *spool);
