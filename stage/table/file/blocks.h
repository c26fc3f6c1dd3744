/* Reading pieces of a compiled table with pread, and keeping some of them for all threads. */
#pragma once

#include "base/slice.h"

#include <stdatomic.h>
#include <stdint.h>

/* Functions in this folder that return an int return 0, an errno, or one of these. */
enum {
    TABLE_FILE_FOREIGN = -1, /* it is not a compiled table */
    TABLE_FILE_DAMAGED = -2, /* or cut short, or overwritten since it was opened */
    TABLE_FILE_TOO_NEW = -3  /* its format is unknown */
};

typedef struct {
    uint64_t number; /* by which a cache finds it */
    bool is_cached;
    size_t size;
    char bytes[];
} FileBlock;

static inline Slice file_block_slice(const FileBlock *block) {
    return (Slice){block->bytes, block->size};
}

/* Reads exactly `size` bytes. A file that ends before them is damaged. */
int read_exactly(int descriptor, void *bytes, size_t size, uint64_t offset);

/* The same, into a new block. `*block` is NULL on failure. */
int file_block_read(int descriptor, size_t size, uint64_t offset, FileBlock **block);

/* Frees a block unless a cache has it. Accepts NULL. */
void file_block_release(FileBlock *block);

/* Keeps the first blocks that it is offered, until it is full. Since it never lets one go, threads
 * share it with no lock. */
typedef struct {
    _Atomic(FileBlock *) *slots;
    size_t slot_mask;
    atomic_size_t bytes;
    size_t most_bytes;
} BlockCache;

/* For blocks numbered below `count`. False if memory ran out. Free it either way. */
bool block_cache_init(BlockCache *cache, uint64_t count, size_t most_bytes);
void block_cache_free(BlockCache *cache);

/* NULL if the cache does not have that block. */
FileBlock *block_cache_find(const BlockCache *cache, uint64_t number);

/* The block must have been checked. Release it afterwards, whether or not the cache took it. */
void block_cache_offer(BlockCache *cache, uint64_t number, FileBlock *block);
