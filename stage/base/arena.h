/* Many allocations that never move and are freed together. A zeroed Arena is empty. */
#pragma once

#include "base/slice.h"

typedef struct {
    struct ArenaBlock *blocks;
    char *next;
    size_t left;
    size_t used; /* bytes handed out */
} Arena;

/* Uninitialised memory, aligned for pointers; NULL if memory ran out. */
void *arena_take(Arena *arena, size_t size);

/* A copy with a NUL after it; NULL if memory ran out. */
char *arena_copy(Arena *arena, Slice text);

/* Invalidates all allocations, but keeps the latest block to use again. */
void arena_empty(Arena *arena);
void arena_free(Arena *arena);

/* Like malloc, but asks for huge pages when `size` is worth one: a big table is read at random,
 * and with small pages nearly every lookup also misses the TLB. Release it with free(). */
void *allocate_large(size_t size);
