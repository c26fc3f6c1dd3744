/* Many allocations that never move and are freed together. A zeroed Arena is empty. */
#pragma once

#include "base/slice.h"

typedef struct {
    struct ArenaBlock *blocks;
    char *next;
    size_t left;
    size_t used; /* bytes handed out */
} Arena;

/* The slow path of arena_take. */
__attribute__((noinline)) bool arena_grow(Arena *arena, size_t needed);

/* Uninitialised memory, aligned for pointers; NULL if memory ran out. */
static inline void *arena_take(Arena *arena, size_t size) {
    size = (larger(size, 1) + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (size > arena->left && !arena_grow(arena, size))
        return NULL;
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    arena->used += size;
    return memory;
}

/* A copy with a NUL after it; NULL if memory ran out. */
char *arena_copy(Arena *arena, Slice text);

/* Invalidates all allocations, but keeps the latest block to use again. */
void arena_empty(Arena *arena);
void arena_free(Arena *arena);

enum { HUGE_PAGE = 2 << 20 };

/* Like malloc, but asks for huge pages when `size` is worth one: a big table is read at random,
 * and with small pages nearly every lookup also misses the TLB. Release it with free(). */
void *allocate_large(size_t size);

/* Has the system map whole pages now, if it can, and not when they are first written. Their
 * contents stay as they are, so another thread may be using them. */
void prefault(void *memory, size_t size);
