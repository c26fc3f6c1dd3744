#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 16 * HUGE_PAGE };

struct ArenaBlock {
    struct ArenaBlock *next;
    char bytes[];
};

void *allocate_large(size_t size) {
    if (size < HUGE_PAGE)
        return malloc(size);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE, size) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

void prefault(void *memory, size_t size) {
#ifdef MADV_POPULATE_WRITE
    madvise(memory, size, MADV_POPULATE_WRITE);
#else
    (void)memory, (void)size;
#endif
}

bool arena_grow(Arena *arena, size_t needed) {
    size_t size = FIRST_BLOCK;
    while (size < arena->used * 4 && size < LARGEST_BLOCK)
        size *= 2;
    size = larger(size, sizeof(struct ArenaBlock) + needed + SLACK);
    struct ArenaBlock *block = allocate_large(size);
    if (!block)
        return false;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->next = block->bytes;
    arena->left = size - sizeof *block - SLACK;
    return true;
}

char *arena_copy(Arena *arena, Slice text) {
    char *copy = arena_take(arena, text.size + 1);
    if (copy) {
        memcpy(copy, text.data, text.size);
        copy[text.size] = '\0';
    }
    return copy;
}

void arena_empty(Arena *arena) {
    struct ArenaBlock *kept = arena->blocks;
    if (!kept)
        return;
    size_t size = (size_t)(arena->next - kept->bytes) + arena->left;
    arena->blocks = kept->next;
    arena_free(arena);
    kept->next = NULL;
    *arena = (Arena){.blocks = kept, .next = kept->bytes, .left = size};
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        struct ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (Arena){0};
}
