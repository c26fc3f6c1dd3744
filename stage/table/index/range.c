/* Rows whose ranges hold a key's values. Each value is replaced by its rank among the table's
 * bounds, and the exact part of the key is one more dimension; a row is then a box of integers.
 * Of the rows that fit a rangeKey with no end, only those that start latest are found. */
#include "key/key.h"
#include "table/index.h"
#include "table/index/box_tree.h"

#include <endian.h>

/* The distinct values of one dimension, in order. */
typedef struct {
    Slices values;
    uint64_t *heads; /* the first eight bytes of each, which settle most comparisons */
} Scale;

typedef struct {
    Scale *scales;
    BoxTree boxes;
    VECTOR(const Row *) rows;
} Ranges;

static void release(void *index) {
    Ranges *ranges = index;
    for (size_t i = 0; ranges->scales && i < ranges->boxes.dimensions; i++) {
        free(ranges->scales[i].values.items);
        free(ranges->scales[i].heads);
    }
    free(ranges->scales);
    free(ranges->rows.items);
    box_tree_free(&ranges->boxes);
    free(ranges);
}

static uint64_t head_of(Slice value) {
    uint64_t head = 0;
    memcpy(&head, value.data, smaller(value.size, sizeof head));
    return be64toh(head);
}

/* 2n + 1 if `value` is the scale's value n, and 2n if it lies between values n - 1 and n. */
static uint32_t rank_of(const Scale *scale, Slice value) {
    uint64_t head = head_of(value);
    size_t low = 0, high = scale->values.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        __builtin_prefetch(&scale->heads[(low + middle) / 2]);
        __builtin_prefetch(&scale->heads[(middle + high) / 2]);
        int order = (scale->heads[middle] > head) - (scale->heads[middle] < head);
        if (order == 0 && value.size >= sizeof head)
            order = slice_compare(scale->values.items[middle], value);
        if (order == 0)
            return (uint32_t)(2 * middle + 1);
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return (uint32_t)(2 * low);
}

/* A row's start and end in one dimension; either is empty if it is unlimited. */
static void read_bounds(const Row *row, size_t dimension, Slice bounds[2]) {
    bounds[0] = bounds[1] = row_key(row);
    for (size_t i = 0; dimension && i < VALUE_BOUNDS + 2 * dimension; i++) {
        bounds[0] = bounds[1];
        bounds[1] = field_at(slice_end(bounds[1]));
    }
}

static bool make_scale(Ranges *ranges, size_t dimension) {
    Scale *scale = &ranges->scales[dimension];
    Slices *values = &scale->values;
    FOR_EACH (row, ranges->rows) {
        Slice bounds[2];
        read_bounds(*row, dimension, bounds);
        for (size_t i = 0; i < 2; i++)
            if (bounds[i].size &&
                !(values->count && slice_equal(VECTOR_LAST(*values), bounds[i])) &&
                !VECTOR_ADD(*values, bounds[i]))
                return false;
    }
    if (values->count)
        qsort(values->items, values->count, sizeof(Slice), slices_in_order);
    scale->heads = allocate_large((values->count + 1) * sizeof *scale->heads);
    size_t kept = 0;
    for (size_t i = 0; scale->heads && i < values->count; i++)
        if (kept == 0 || !slice_equal(values->items[kept - 1], values->items[i])) {
            scale->heads[kept] = head_of(values->items[i]);
            values->items[kept++] = values->items[i];
        }
    values->count = kept;
    return scale->heads && kept < UINT32_MAX / 2;
}

static void place_rows(Ranges *ranges, const LookupSpec *lookup, size_t dimension) {
    const KeySpec *spec = dimension ? range_key_at(lookup, dimension - 1) : NULL;
    for (size_t i = 0; i < ranges->rows.count; i++) {
        uint32_t *box = box_tree_at(&ranges->boxes, i), *sides = box + 2 * dimension;
        Slice bounds[2];
        read_bounds(ranges->rows.items[i], dimension, bounds);
        const Scale *scale = &ranges->scales[dimension];
        sides[0] =
            bounds[0].size ? rank_of(scale, bounds[0]) + (spec && !spec->start_included.value) : 0;
        sides[1] = bounds[1].size ? rank_of(scale, bounds[1]) - (spec && !spec->end_included.value)
                                  : (uint32_t)(2 * scale->values.count);
        box[2 * ranges->boxes.dimensions] = (uint32_t)i;
    }
}

static bool is_endless(const LookupSpec *lookup, size_t dimension) {
    return dimension && !range_key_at(lookup, dimension - 1)->end.text;
}

/* Sorts boxes into series that differ only in where they start in `dimension`. */
typedef struct {
    const LookupSpec *lookup;
    size_t dimension;
} SeriesOrder;

static int compare_series(const uint32_t *a, const uint32_t *b, const SeriesOrder *order) {
    for (size_t side = 0; side < 2 * (1 + order->lookup->range_count); side++)
        if (a[side] != b[side] && side / 2 != order->dimension &&
            !(side % 2 && is_endless(order->lookup, side / 2)))
            return a[side] < b[side] ? -1 : 1;
    return 0;
}

static int by_series_and_start(const void *left, const void *right, void *context) {
    const uint32_t *a = left, *b = right;
    size_t start = 2 * ((const SeriesOrder *)context)->dimension;
    int order = compare_series(a, b, context);
    return order ? order : (a[start] > b[start]) - (a[start] < b[start]);
}

/* Ends each box where the next of its series starts, so that a search meets no outdated rows. */
static void end_at_successors(BoxTree *boxes, SeriesOrder order) {
    if (boxes->count < 2)
        return;
    qsort_r(boxes->boxes, boxes->count, (2 * boxes->dimensions + 1) * sizeof *boxes->boxes,
            by_series_and_start, &order);
    size_t start = 2 * order.dimension, end = start + 1;
    for (size_t i = boxes->count - 1; i > 0; i--) {
        uint32_t *box = box_tree_at(boxes, i - 1), *next = box_tree_at(boxes, i);
        if (compare_series(box, next, &order) == 0)
            box[end] = box[start] == next[start] ? next[end] : next[start] - 1;
    }
}

static bool fill(Ranges *ranges, const Table *table) {
    Slice key;
    for (const Row *at = NULL; hash_next_key(table->rows, &at, &key);) {
        Rows rows = hash_find(table->rows, key);
        for (const Row *row = rows.first; row; row = rows_next(rows, row))
            if (!VECTOR_ADD(ranges->rows, row))
                return false;
    }
    size_t dimensions = 1 + table->lookup->range_count;
    ranges->scales = calloc(dimensions, sizeof *ranges->scales);
    if (!ranges->scales || !box_tree_init(&ranges->boxes, dimensions, ranges->rows.count))
        return false;
    for (size_t i = 0; i < dimensions; i++) {
        if (!make_scale(ranges, i))
            return false;
        place_rows(ranges, table->lookup, i);
    }
    for (size_t i = 0; i < dimensions; i++)
        if (is_endless(table->lookup, i))
            end_at_successors(&ranges->boxes, (SeriesOrder){table->lookup, i});
    return box_tree_build(&ranges->boxes);
}

static void *build(const Table *table) {
    Ranges *ranges = calloc(1, sizeof *ranges);
    if (!ranges || fill(ranges, table))
        return ranges;
    release(ranges);
    return NULL;
}

/* Orders two rows by their starts in each rangeKey that has no end, the first such key first. */
static int compare_starts(const LookupSpec *lookup, const Row *one, const Row *other) {
    int order = 0;
    for (size_t dimension = 1; order == 0 && dimension <= lookup->range_count; dimension++) {
        if (!is_endless(lookup, dimension))
            continue;
        Slice a[2], b[2];
        read_bounds(one, dimension, a);
        read_bounds(other, dimension, b);
        order = slice_compare(a[0], b[0]);
    }
    return order;
}

static void take_row(void *context, uint32_t id) {
    LookupResult *result = context;
    const Row *row = ((const Ranges *)result->table->index)->rows.items[id];
    int order = result->matches.count
                    ? compare_starts(result->table->lookup, row, result->matches.items->row)
                    : 0;
    if (order > 0)
        result->matches.count = 0;
    if (order >= 0)
        lookup_result_add(result, result->table, (Rows){row, row}, 0);
}

static void find(const Table *table, Slice key, LookupResult *result) {
    const Ranges *ranges = table->index;
    if (!VECTOR_RESERVE(result->numbers, ranges->boxes.dimensions)) {
        result->failed = true;
        return;
    }
    uint32_t *point = result->numbers.items;
    for (size_t i = ranges->boxes.dimensions; --i;) {
        const char *separator = memrchr(key.data, KEY_SEPARATOR, key.size);
        point[i] = rank_of(&ranges->scales[i], slice_between(separator + 1, slice_end(key)));
        key = slice_between(key.data, separator);
    }
    point[0] = rank_of(&ranges->scales[0], key);
    box_tree_find(&ranges->boxes, point, take_row, result);
}

const IndexType range_index = {.find = find, .build = build, .release = release};
