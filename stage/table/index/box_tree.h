/* Finding the boxes that hold a point, in any number of dimensions. Immutable once built. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A box is `dimensions` pairs of its lowest and highest coordinate, and then a number of its own.
 */
typedef struct {
    size_t dimensions, count;
    uint32_t *boxes;  /* the caller's to allocate and fill; building reorders them */
    uint32_t *bounds; /* of each node of a balanced tree over them, laid out as a heap */
} BoxTree;

static inline uint32_t *box_tree_at(const BoxTree *boxes, size_t index) {
    return boxes->boxes + index * (2 * boxes->dimensions + 1);
}

/* False if memory ran out. Boxes that differ in the first dimension are parted by it first. */
bool box_tree_build(BoxTree *boxes);
void box_tree_free(BoxTree *boxes);

/* Calls `found` with the number of each. */
void box_tree_find(const BoxTree *boxes, const uint32_t *point, void (*found)(void *, uint32_t),
                   void *context);
