#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_BLOCK = 4096, HUGE_PAGE = 2 << 20, LARGEST_BLOCK = 16 * HUGE_PAGE };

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

static bool add_block(Arena *arena, size_t needed) {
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

void *arena_take(Arena *arena, size_t size) {
    size = (larger(size, 1) + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (size > arena->left && !add_block(arena, size))
        return NULL;
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    arena->used += size;
    return memory;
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
