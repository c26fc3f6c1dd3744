/* Reading blocks of a compiled table with pread, and a cache of blocks that threads share. */
#pragma once

#include "base/slice.h"

#include <stdatomic.h>
#include <stdint.h>

/* Functions in this folder that return an int return 0, an errno, or one of these. */
enum {
    COMPILED_FILE_FOREIGN = -1, /* the file is not a compiled table */
    COMPILED_FILE_DAMAGED = -2, /* or cut short, or overwritten since being opened */
    COMPILED_FILE_TOO_NEW = -3  /* the file's format is of a later release */
};

typedef struct {
    uint64_t number; /* the block's key in a BlockCache */
    bool is_cached;
    size_t size;
    size_t index_size; /* of what the block's reader has put after its bytes */
    char bytes[];
} FileBlock;

static inline Slice file_block_slice(const FileBlock *block) {
    return (Slice){block->bytes, block->size};
}

/* Reads exactly `size` bytes. A file that ends before them is damaged. */
int read_exactly(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Like read_exactly, but into a new block. `*block` is NULL on failure. */
int file_block_read(int descriptor, size_t size, uint64_t offset, FileBlock **block);

/* Frees a block unless a cache owns it. Accepts NULL. */
void file_block_release(FileBlock *block);

/* A cache that takes blocks until it holds `max_bytes`. No block is ever evicted, so threads need
 * no lock. A block's slot is `number & slot_mask`, and the first block to reach a slot keeps it. */
typedef struct {
    _Atomic(FileBlock *) *slots;
    size_t slot_mask;
    atomic_size_t bytes;
    size_t max_bytes;
} BlockCache;

/* For blocks numbered below `count`. False if memory ran out; free the cache even then. */
bool block_cache_init(BlockCache *cache, uint64_t count, size_t max_bytes);
void block_cache_free(BlockCache *cache);

/* NULL if the cache does not have that block. */
FileBlock *block_cache_find(const BlockCache *cache, uint64_t number);

/* Whether the cache would now take a block of that number and size. */
bool block_cache_has_room(const BlockCache *cache, uint64_t number, size_t size);

/* Offer only a verified block, and release it afterwards whether or not the cache took it. */
void block_cache_offer(BlockCache *cache, uint64_t number, FileBlock *block);
