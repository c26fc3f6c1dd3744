/* A k-d tree in which each side of a box is a coordinate, so that long boxes part from short ones.
 */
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

static uint32_t id_at(const BoxTree *boxes, size_t index) {
    return box_tree_at(boxes, index)[2 * boxes->dimensions];
}

static void swap(const BoxTree *boxes, size_t one, size_t other) {
    uint32_t *a = box_tree_at(boxes, one), *b = box_tree_at(boxes, other);
    for (size_t i = 0; i <= 2 * boxes->dimensions; i++) {
        uint32_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Puts the lower half of the node's boxes, by that side, before the upper half. */
static void halve(const BoxTree *boxes, Node node, size_t side) {
    size_t middle = child(node, true).start, start = node.start, end = node.end;
    unsigned short random_state[3] = {1, 2, 3};
    while (end - start > 1) {
        uint32_t pivot =
            box_tree_at(boxes, start + (size_t)nrand48(random_state) % (end - start))[side];
        size_t less = start, more = end;
        for (size_t i = start; i < more;) {
            uint32_t own = box_tree_at(boxes, i)[side];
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

/* Sets the node's bound on that side, and returns whether its boxes differ there. */
static bool measure(const BoxTree *boxes, Node node, size_t side) {
    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = node.start; i < node.end; i++) {
        low = (uint32_t)smaller(low, box_tree_at(boxes, i)[side]);
        high = (uint32_t)larger(high, box_tree_at(boxes, i)[side]);
    }
    bounds_of(boxes, node)[side] = side % 2 ? high : low;
    return low < high;
}

static IdRange join(IdRange a, IdRange b) {
    return (IdRange){(uint32_t)smaller(a.start, b.start), (uint32_t)larger(a.end, b.end)};
}

/* Splits on dimension 0 if possible; otherwise the sides take turns, starting after `last`. Returns
 * the node's ids. */
static IdRange build(const BoxTree *boxes, Node node, size_t last) {
    size_t chosen = SIZE_MAX, sides = 2 * boxes->dimensions;
    for (size_t turn = 1; turn <= sides; turn++) {
        size_t side = (last + turn) % sides;
        if (measure(boxes, node, side) && (chosen == SIZE_MAX || side == 0))
            chosen = side;
    }
    IdRange ids = {UINT32_MAX, 0};
    if (node.end - node.start <= LEAF_BOXES) {
        for (size_t i = node.start; i < node.end; i++)
            ids = join(ids, (IdRange){id_at(boxes, i), id_at(boxes, i) + 1});
    } else {
        if (chosen != SIZE_MAX)
            halve(boxes, node, last = chosen);
        ids = join(build(boxes, child(node, false), last), build(boxes, child(node, true), last));
    }
    return boxes->ids[node.number] = ids;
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
    boxes->ids = allocate_large(2 * leaves * sizeof *boxes->ids);
    if (!boxes->bounds || !boxes->ids)
        return false;
    build(boxes, (Node){1, 0, boxes->count}, 0);
    return true;
}

void box_tree_free(BoxTree *boxes) {
    free(boxes->boxes);
    free(boxes->bounds);
    free(boxes->ids);
}

static bool holds(const uint32_t *box, const uint32_t *point, size_t dimensions) {
    bool inside = true;
    for (size_t i = 0; i < dimensions; i++)
        inside &= (box[2 * i] <= point[i]) & (point[i] <= box[2 * i + 1]);
    return inside;
}

/* What a search reads three levels further down lies together, and can be fetched now. */
__attribute__((always_inline)) static inline void prefetch_below(const BoxTree *boxes, Node node) {
    if (node.end - node.start > (size_t)8 * LEAF_BOXES) {
        const uint32_t *below = bounds_of(boxes, (Node){.number = 8 * node.number});
        __builtin_prefetch(below);
        __builtin_prefetch(below + 8 * boxes->dimensions);
    } else {
        __builtin_prefetch(box_tree_at(boxes, node.start));
    }
}

/* Without `found`, each box that holds the point ends `ids` at its own id. Returns their end. */
static inline uint32_t search(const BoxTree *boxes, const uint32_t *point, IdRange ids,
                              void (*found)(void *, uint32_t), void *context) {
    Node waiting[64] = {{1, 0, boxes->count}};
    const IdRange *below = boxes->ids;
    for (size_t count = 1; count;) {
        Node node = waiting[--count];
        bool is_narrowed = ids.start || ids.end < boxes->count;
        if (is_narrowed &&
            (below[node.number].start >= ids.end || below[node.number].end <= ids.start))
            continue;
        prefetch_below(boxes, node);
        if (node.end - node.start > LEAF_BOXES) {
            size_t first = count;
            for (size_t second = 0; second < 2; second++) {
                waiting[count] = child(node, second);
                count += holds(bounds_of(boxes, waiting[count]), point, boxes->dimensions);
            }
            /* The child that has the lowest id is searched first. */
            if (count - first == 2 &&
                below[2 * node.number].start < below[2 * node.number + 1].start) {
                waiting[first] = child(node, true);
                waiting[first + 1] = child(node, false);
            }
            continue;
        }
        for (size_t i = node.start; i < node.end; i++) {
            uint32_t id = id_at(boxes, i);
            if (!holds(box_tree_at(boxes, i), point, boxes->dimensions) || id < ids.start ||
                id >= ids.end)
                continue;
            if (found)
                found(context, id);
            else
                ids.end = id;
        }
    }
    return ids.end;
}

void box_tree_find(const BoxTree *boxes, const uint32_t *point, IdRange ids,
                   void (*found)(void *, uint32_t), void *context) {
    search(boxes, point, ids, found, context);
}

uint32_t box_tree_lowest(const BoxTree *boxes, const uint32_t *point, IdRange ids) {
    return search(boxes, point, ids, NULL, NULL);
}
