/* Rows whose ranges hold a key's values. Each value is replaced by its rank among the table's
 * bounds, and the exact part of the key is one more dimension; a row is then a box of integers.
 * Of the rows that fit a rangeKey with no end, only those that start latest are found.
 * Boxes are numbered in the order in which their rows win, so a search need not meet every row that
 * fits. */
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
    VECTOR(const Row *) rows; /* by the ids of their boxes */
    /* Under onMultiple all and fail, for each id: the end of the ids that start as late as it does.
     * Under fail, also the end of those among them that have its values. */
    uint32_t *tie_ends, *alike_ends;
} Ranges;

static void release(void *index) {
    Ranges *ranges = index;
    for (size_t i = 0; ranges->scales && i < ranges->boxes.dimensions; i++) {
        free(ranges->scales[i].values.items);
        free(ranges->scales[i].heads);
    }
    free(ranges->scales);
    free(ranges->rows.items);
    free(ranges->tie_ends);
    free(ranges->alike_ends);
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

/* For comparing boxes whose ids are still indexes into `rows`. */
typedef struct {
    const Table *table;
    const Row **rows;
    Slice *room; /* for table_rows_compare */
} WinningOrder;

static uint32_t id_of(const uint32_t *box, const WinningOrder *order) {
    return box[2 * (1 + order->table->lookup->range_count)];
}

/* Within each exact key, the latest start comes first in each rangeKey that has no end. */
static int compare_starts(const uint32_t *a, const uint32_t *b, const WinningOrder *order) {
    const LookupSpec *lookup = order->table->lookup;
    for (size_t dimension = 0; dimension <= lookup->range_count; dimension++)
        if (a[2 * dimension] != b[2 * dimension] &&
            (dimension == 0 || is_endless(lookup, dimension)))
            return a[2 * dimension] > b[2 * dimension] ? -1 : 1;
    return 0;
}

static int compare_values(const uint32_t *a, const uint32_t *b, const WinningOrder *order) {
    return table_rows_compare(order->table, order->rows[id_of(a, order)],
                              order->rows[id_of(b, order)], order->room);
}

static int winner_first(const void *a, const void *b, void *context) {
    const WinningOrder *order = context;
    OnMultiple policy = order->table->lookup->on_multiple.value;
    int sign = compare_starts(a, b, order);
    if (sign == 0 && policy == MULTIPLE_FAIL)
        sign = compare_values(a, b, order);
    if (sign)
        return sign;
    sign = (id_of(a, order) > id_of(b, order)) - (id_of(a, order) < id_of(b, order));
    return policy == MULTIPLE_FIRST ? sign : -sign;
}

static bool find_ties(Ranges *ranges, const WinningOrder *order) {
    OnMultiple policy = order->table->lookup->on_multiple.value;
    size_t count = ranges->rows.count;
    if (policy != MULTIPLE_ALL && policy != MULTIPLE_FAIL)
        return true;
    if (!(ranges->tie_ends = calloc(count + 1, sizeof(uint32_t))) ||
        (policy == MULTIPLE_FAIL && !(ranges->alike_ends = calloc(count + 1, sizeof(uint32_t)))))
        return false;
    for (uint32_t next = (uint32_t)count; next > 0; next--) {
        const uint32_t *a = box_tree_at(&ranges->boxes, next - 1),
                       *b = box_tree_at(&ranges->boxes, next);
        bool ties = next < count && compare_starts(a, b, order) == 0;
        ranges->tie_ends[next - 1] = ties ? ranges->tie_ends[next] : next;
        if (ranges->alike_ends)
            ranges->alike_ends[next - 1] =
                ties && compare_values(a, b, order) == 0 ? ranges->alike_ends[next] : next;
    }
    return true;
}

/* Gives the boxes their final ids, and puts `rows` in that order. */
static bool number_boxes(Ranges *ranges, const Table *table) {
    BoxTree *boxes = &ranges->boxes;
    WinningOrder order = {table, ranges->rows.items, calloc(2 * table->width + 1, sizeof(Slice))};
    const Row **rows = (const Row **)allocate_large((boxes->count + 1) * sizeof(const Row *));
    bool ok = order.room && rows;
    if (ok)
        qsort_r(boxes->boxes, boxes->count, (2 * boxes->dimensions + 1) * sizeof *boxes->boxes,
                winner_first, &order);
    ok = ok && find_ties(ranges, &order);
    for (uint32_t id = 0; ok && id < boxes->count; id++) {
        uint32_t *box = box_tree_at(boxes, id);
        rows[id] = order.rows[id_of(box, &order)];
        box[2 * boxes->dimensions] = id;
    }
    ranges->rows.items = rows;
    ranges->rows.capacity = boxes->count;
    free((void *)order.rows);
    free(order.room);
    return ok;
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
    return number_boxes(ranges, table) && box_tree_build(&ranges->boxes);
}

static void *build(const Table *table) {
    Ranges *ranges = calloc(1, sizeof *ranges);
    if (!ranges || fill(ranges, table))
        return ranges;
    release(ranges);
    return NULL;
}

static void take_row(void *context, uint32_t id) {
    LookupResult *result = context;
    const Row *row = ((const Ranges *)result->table->index)->rows.items[id];
    lookup_result_add(result, result->table, (Rows){row, row}, 0);
}

/* Under onMultiple fail, one row that differs from the winner is enough. */
static void take_rows_at(const Ranges *ranges, const uint32_t *point, LookupResult *result) {
    const BoxTree *boxes = &ranges->boxes;
    uint32_t winner = box_tree_lowest(boxes, point, (IdRange){0, (uint32_t)boxes->count});
    if (winner == boxes->count)
        return;
    take_row(result, winner);
    if (!ranges->tie_ends)
        return;
    IdRange rivals = {ranges->alike_ends ? ranges->alike_ends[winner] : winner + 1,
                      ranges->tie_ends[winner]};
    if (rivals.start == rivals.end)
        return;
    if (!ranges->alike_ends) {
        box_tree_find(boxes, point, rivals, take_row, result);
        return;
    }
    uint32_t rival = box_tree_lowest(boxes, point, rivals);
    if (rival < rivals.end)
        take_row(result, rival);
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
    take_rows_at(ranges, point, result);
}

const IndexType range_index = {.find = find, .build = build, .release = release};
