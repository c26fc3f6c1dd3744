/* 128-bit hashes that tell whether content has changed. They do not resist an attacker. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* A zeroed Digest is that of an empty list. */
typedef struct {
    uint64_t low, high;
} Digest;

static inline bool digest_equal(Digest a, Digest b) {
    return a.low == b.low && a.high == b.high;
}

/* Adds one item to a digest of a list of items. */
void digest_add(Digest *digest, Slice item);

static inline void digest_add_digest(Digest *digest, Digest item) {
    digest_add(digest, (Slice){(const char *)&item, sizeof item});
}

/* The digest of a stream of bytes, which does not depend on how the stream is cut into pieces. */
typedef struct Hasher Hasher;

/* NULL if memory ran out. */
Hasher *hasher_new(void);
void hasher_free(Hasher *hasher);
void hasher_add(Hasher *hasher, Slice bytes);

/* Returns the digest so far, and starts again. */
Digest hasher_finish(Hasher *hasher);
