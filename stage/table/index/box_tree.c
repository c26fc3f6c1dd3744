#include "table/index/box_tree.h"

#include "base/arena.h"

#include <stdlib.h>

enum { LEAF_BOXES = 4 };

/* A node of the tree: its index in the heap, and the range of boxes below it. */
typedef struct {
    size_t number, start, end;
} Node;

static Node child(Node node, bool second) {
    size_t middle = node.start + (node.end - node.start) / 2;
    return (Node){2 * node.number + second, second ? middle : node.start,
                  second ? node.end : middle};
}

static uint32_t *bounds_of(const BoxTree *boxes, Node node) {
    return boxes->bounds + node.number * 2 * boxes->dimensions;
}

static uint64_t centre(const uint32_t *box, size_t dimension) {
    return (uint64_t)box[2 * dimension] + box[2 * dimension + 1];
}

static void swap(const BoxTree *boxes, size_t one, size_t other) {
    uint32_t *a = box_tree_at(boxes, one), *b = box_tree_at(boxes, other);
    for (size_t i = 0; i <= 2 * boxes->dimensions; i++) {
        uint32_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Puts the lower half of the node's boxes, by their centres, before the upper half. */
static void halve(const BoxTree *boxes, Node node, size_t dimension) {
    size_t middle = child(node, true).start, start = node.start, end = node.end;
    unsigned short random_state[3] = {1, 2, 3};
    while (end - start > 1) {
        uint64_t pivot = centre(
            box_tree_at(boxes, start + (size_t)nrand48(random_state) % (end - start)), dimension);
        size_t less = start, more = end;
        for (size_t i = start; i < more;) {
            uint64_t own = centre(box_tree_at(boxes, i), dimension);
            if (own < pivot)
                swap(boxes, i++, less++);
            else if (own > pivot)
                swap(boxes, i, --more);
            else
                i++;
        }
        if (middle >= less && middle < more)
            return;
        if (middle < less)
            end = less;
        else
            start = more;
    }
}

/* Sets the node's bounds, and returns whether its boxes' centres differ in that dimension. */
static bool measure(const BoxTree *boxes, Node node, size_t dimension) {
    uint32_t low = UINT32_MAX, high = 0;
    bool differ = false;
    for (size_t i = node.start; i < node.end; i++) {
        const uint32_t *box = box_tree_at(boxes, i);
        low = (uint32_t)smaller(low, box[2 * dimension]);
        high = (uint32_t)larger(high, box[2 * dimension + 1]);
        differ |= centre(box, dimension) != centre(box_tree_at(boxes, node.start), dimension);
    }
    bounds_of(boxes, node)[2 * dimension] = low;
    bounds_of(boxes, node)[2 * dimension + 1] = high;
    return differ;
}

/* Splits on dimension 0 if possible; otherwise the dimensions take turns, starting after `last`. */
static void build(const BoxTree *boxes, Node node, size_t last) {
    size_t chosen = SIZE_MAX;
    for (size_t turn = 1; turn <= boxes->dimensions; turn++) {
        size_t dimension = (last + turn) % boxes->dimensions;
        if (measure(boxes, node, dimension) && (chosen == SIZE_MAX || dimension == 0))
            chosen = dimension;
    }
    if (node.end - node.start <= LEAF_BOXES)
        return;
    if (chosen != SIZE_MAX)
        halve(boxes, node, last = chosen);
    build(boxes, child(node, false), last);
    build(boxes, child(node, true), last);
}

bool box_tree_init(BoxTree *boxes, size_t dimensions, size_t count) {
    *boxes = (BoxTree){.dimensions = dimensions, .count = count};
    boxes->boxes = allocate_large((count + 1) * (2 * dimensions + 1) * sizeof *boxes->boxes);
    return boxes->boxes != NULL;
}

bool box_tree_build(BoxTree *boxes) {
    size_t leaves = 1;
    while (leaves * LEAF_BOXES < boxes->count)
        leaves *= 2;
    boxes->bounds = allocate_large(2 * leaves * 2 * boxes->dimensions * sizeof *boxes->bounds);
    if (boxes->bounds)
        build(boxes, (Node){1, 0, boxes->count}, 0);
    return boxes->bounds != NULL;
}

void box_tree_free(BoxTree *boxes) {
    free(boxes->boxes);
    free(boxes->bounds);
}

static bool holds(const uint32_t *box, const uint32_t *point, size_t dimensions) {
    bool inside = true;
    for (size_t i = 0; i < dimensions; i++)
        inside &= (box[2 * i] <= point[i]) & (point[i] <= box[2 * i + 1]);
    return inside;
}

void box_tree_find(const BoxTree *boxes, const uint32_t *point, void (*found)(void *, uint32_t),
                   void *context) {
    Node waiting[64] = {{1, 0, boxes->count}};
    for (size_t count = 1; count;) {
        Node node = waiting[--count];

        /* What a search reads three levels further down lies together, and can be fetched now. */
        if (node.end - node.start > (size_t)8 * LEAF_BOXES) {
            const uint32_t *below = bounds_of(boxes, (Node){.number = 8 * node.number});
            __builtin_prefetch(below);
            __builtin_prefetch(below + 8 * boxes->dimensions);
        } else {
            __builtin_prefetch(box_tree_at(boxes, node.start));
        }
        if (node.end - node.start > LEAF_BOXES) {
            for (size_t second = 0; second < 2; second++) {
                waiting[count] = child(node, second);
                count += holds(bounds_of(boxes, waiting[count]), point, boxes->dimensions);
            }
            continue;
        }
        for (size_t i = node.start; i < node.end; i++)
            if (holds(box_tree_at(boxes, i), point, boxes->dimensions))
                found(context, box_tree_at(boxes, i)[2 * boxes->dimensions]);
    }
}
