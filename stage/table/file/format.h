/* The layout of a compiled table of format 2, which docs/compiled-tables.md describes: a header, a
 * directory of buckets, the rows, and the manifest. Each is made of blocks, and a checksum follows
 * each block, outside the block's size. Numbers in these structs are little-endian. */
#pragma once

#include "base/slice.h"

#include <endian.h>
#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Ends in LMDB's magic number, at its offset in format 1, so one signature finds either format. */
#define FORMAT_MAGIC "xmlenrich table\n\xDE\xC0\xEF\xBE"

enum {
    FORMAT_VERSION = 2,
    CHECKSUM_SIZE = 8,
    BUCKETS_PER_BLOCK = 32, /* of the directory */
    FILTER_WORDS = 5
};

typedef struct {
    char magic[sizeof FORMAT_MAGIC - 1];
    uint32_t version;
    uint64_t digest_low, digest_high; /* of the rows */
    uint64_t bucket_count;
    uint64_t manifest_offset, manifest_size;
} FormatHeader;

typedef struct {
    uint64_t offset;
    uint32_t size;
    uint32_t filter[FILTER_WORDS]; /* a Bloom filter: each key sets one bit in each word */
} BucketEntry;

/* A key's rows, if large, lie outside its bucket in up to three adjoining blocks. So a search for
 * another key does not read them, and a lookup that wants the first or last row reads only that. */
typedef enum { OVERFLOW_FIRST, OVERFLOW_BETWEEN, OVERFLOW_LAST, OVERFLOW_PARTS } OverflowPart;

typedef struct {
    uint64_t hash, offset;
    uint64_t sizes[OVERFLOW_PARTS]; /* 0 for a block that is left out */
} OverflowEntry;

_Static_assert(sizeof(FormatHeader) == 64 && sizeof(BucketEntry) == 32, "no padding");

enum { DIRECTORY_BLOCK_SIZE = BUCKETS_PER_BLOCK * sizeof(BucketEntry) };

/* The seed makes a block fail its check at any other offset, or in a file with other rows. */
static inline uint64_t format_checksum(Slice block, uint64_t digest_low, uint64_t offset) {
    return htole64(XXH3_64bits_withSeed(block.data, block.size, digest_low + offset));
}

/* Buckets rise with hashes, so rows that are sorted by hash are written in one pass. */
static inline uint64_t format_bucket_of(uint64_t hash, uint64_t bucket_count) {
    return (hash >> 32) * bucket_count >> 32;
}

static inline uint32_t format_filter_bit(uint64_t hash, size_t word) {
    return htole32((uint32_t)1 << (hash >> 5 * word & 31));
}

static inline uint64_t format_directory_blocks(uint64_t bucket_count) {
    return (bucket_count + BUCKETS_PER_BLOCK - 1) / BUCKETS_PER_BLOCK;
}

static inline uint64_t format_directory_offset(uint64_t block) {
    return sizeof(FormatHeader) + CHECKSUM_SIZE + block * (DIRECTORY_BLOCK_SIZE + CHECKSUM_SIZE);
}
