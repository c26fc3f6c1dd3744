/* Finding the boxes that hold a point, in any number of dimensions. Immutable once built. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The ids from `start` up to, but without, `end`. */
typedef struct {
    uint32_t start, end;
} IdRange;

/* A box is `dimensions` pairs of a lowest and a highest coordinate, and then the caller's id. */
typedef struct {
    size_t dimensions, count;
    uint32_t *boxes;  /* the caller fills these; box_tree_build reorders them */
    uint32_t *bounds; /* of each node of a balanced tree over the boxes, laid out as a heap */
    IdRange *ids;     /* for each node, the narrowest range that has its boxes' ids */
} BoxTree;

static inline uint32_t *box_tree_at(const BoxTree *boxes, size_t index) {
    return boxes->boxes + index * (2 * boxes->dimensions + 1);
}

/* Allocates `boxes`, for the caller to fill. False if memory ran out. */
bool box_tree_init(BoxTree *boxes, size_t dimensions, size_t count);

/* False if memory ran out. The tree splits on dimension 0 wherever boxes differ in it. */
bool box_tree_build(BoxTree *boxes);
void box_tree_free(BoxTree *boxes);

/* Calls `found` with each of `ids` whose box holds `point`. */
void box_tree_find(const BoxTree *boxes, const uint32_t *point, IdRange ids,
                   void (*found)(void *, uint32_t), void *context);

/* The lowest of `ids` whose box holds `point`; `ids.end` if there is none. */
uint32_t box_tree_lowest(const BoxTree *boxes, const uint32_t *point, IdRange ids);
