#include "table/file/blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int read_exactly(int descriptor, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return COMPILED_FILE_DAMAGED;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int file_block_read(int descriptor, size_t size, uint64_t offset, FileBlock **block) {
    *block = malloc(sizeof **block + size);
    if (!*block)
        return ENOMEM;
    **block = (FileBlock){.size = size};
    int status = read_exactly(descriptor, (*block)->bytes, size, offset);
    if (status) {
        free(*block);
        *block = NULL;
    }
    return status;
}

void file_block_release(FileBlock *block) {
    if (block && !block->is_cached)
        free(block);
}

bool block_cache_init(BlockCache *cache, uint64_t count, size_t max_bytes) {
    enum { BYTES_PER_SLOT = 256 };
    size_t slots = 1;
    while (slots < count && slots < max_bytes / BYTES_PER_SLOT)
        slots *= 2;
    *cache = (BlockCache){.slots = calloc(slots, sizeof *cache->slots),
                          .slot_mask = slots - 1,
                          .max_bytes = max_bytes};
    return cache->slots != NULL;
}

void block_cache_free(BlockCache *cache) {
    for (size_t i = 0; cache->slots && i <= cache->slot_mask; i++)
        free(atomic_load_explicit(&cache->slots[i], memory_order_relaxed));
    free((void *)cache->slots);
}

FileBlock *block_cache_find(const BlockCache *cache, uint64_t number) {
    FileBlock *block = atomic_load(&cache->slots[number & cache->slot_mask]);
    return block && block->number == number ? block : NULL;
}

bool block_cache_has_room(const BlockCache *cache, uint64_t number, size_t size) {
    return atomic_load(&cache->bytes) + sizeof(FileBlock) + size <= cache->max_bytes &&
           !atomic_load(&cache->slots[number & cache->slot_mask]);
}

void block_cache_offer(BlockCache *cache, uint64_t number, FileBlock *block) {
    size_t size = block->size + block->index_size;
    if (!block_cache_has_room(cache, number, size))
        return;
    FileBlock *empty_slot = NULL;
    block->number = number;
    block->is_cached = true;
    if (atomic_compare_exchange_strong(&cache->slots[number & cache->slot_mask], &empty_slot,
                                       block))
        atomic_fetch_add(&cache->bytes, sizeof *block + size);
    else
        block->is_cached = false;
}
