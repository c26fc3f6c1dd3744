/* Rows whose ranges hold a key's values. Each value is replaced by its rank among the table's
 * bounds, and the exact part of the key is one more dimension; a row is then a box of integers.
 * Of the rows that fit a rangeKey with no end, only those that start latest are found.
 * Boxes are numbered in the order in which their rows win, so a search need not meet every row that
 * fits. */
#include "key/key.h"
#include "table/index.h"
#include "table/index/box_tree.h"
#include "table/index/scale.h"

typedef struct {
    Scale *scales;
    BoxTree boxes;
    VECTOR(const Row *) rows; /* by the ids of their boxes */
    /* Under onMultiple all and fail, for each id: the end of the ids that start as late as it does.
     * Under fail, also the end of those among them that have its values. */
    uint32_t *tie_ends, *alike_ends;
    /* With one rangeKey, if there are few enough points: the lowest id at each, or else NULL. */
    uint32_t *winners;
} Ranges;

static void release(void *index) {
    Ranges *ranges = index;
    for (size_t i = 0; ranges->scales && i < ranges->boxes.dimensions; i++)
        scale_free(&ranges->scales[i]);
    free(ranges->winners);
    free(ranges->scales);
    free(ranges->rows.items);
    free(ranges->tie_ends);
    free(ranges->alike_ends);
    box_tree_free(&ranges->boxes);
    free(ranges);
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
    return scale_finish(scale);
}

/* Sets one dimension of the boxes of up to MAX_AHEAD rows, from the index `first` on. */
static void place_rows(Ranges *ranges, const LookupSpec *lookup, size_t dimension, size_t first) {
    const KeySpec *spec = dimension ? range_key_at(lookup, dimension - 1) : NULL;
    const Scale *scale = &ranges->scales[dimension];
    size_t count = smaller(ranges->rows.count - first, MAX_AHEAD);
    Slice bounds[2 * MAX_AHEAD] = {0};
    uint32_t ranks[2 * MAX_AHEAD];
    for (size_t i = 0; i < count; i++)
        read_bounds(ranges->rows.items[first + i], dimension, &bounds[2 * i]);
    scale_rank(scale, bounds, 2 * count, ranks);
    for (size_t i = 0; i < count; i++) {
        uint32_t *box = box_tree_at(&ranges->boxes, first + i), *sides = box + 2 * dimension;
        sides[0] = bounds[2 * i].size ? ranks[2 * i] + (spec && !spec->start_included.value) : 0;
        sides[1] = bounds[2 * i + 1].size ? ranks[2 * i + 1] - (spec && !spec->end_included.value)
                                          : scale_top_rank(scale);
        box[2 * ranges->boxes.dimensions] = (uint32_t)(first + i);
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

/* The index in `winners` of a point whose exact key is in the table. */
static size_t cell_of(const Ranges *ranges, uint32_t key_rank, uint32_t rank) {
    return key_rank / 2 * ((size_t)scale_top_rank(&ranges->scales[1]) + 1) + rank;
}

/* The first cell from `cell` on that has no winner. `skips` leads past those that have. */
static size_t next_open_cell(uint32_t *skips, size_t cell) {
    while (skips[cell] != cell)
        cell = skips[cell] = skips[skips[cell]];
    return cell;
}

/* Fills `winners` if the table suits that, while the boxes are still in the order of their ids. */
static bool list_winners(Ranges *ranges) {
    enum { CELLS_PER_ROW = 8, FEW_CELLS = 1 << 16 };
    const BoxTree *boxes = &ranges->boxes;
    size_t cells = cell_of(ranges, scale_top_rank(&ranges->scales[0]), 0);
    if (boxes->dimensions != 2 ||
        cells >= smaller(CELLS_PER_ROW * boxes->count + FEW_CELLS, UINT32_MAX))
        return true;
    uint32_t *skips = malloc((cells + 1) * sizeof *skips);
    ranges->winners = skips ? allocate_large((cells + 1) * sizeof *ranges->winners) : NULL;
    for (size_t cell = 0; ranges->winners && cell <= cells; cell++) {
        skips[cell] = (uint32_t)cell;
        ranges->winners[cell] = (uint32_t)boxes->count;
    }
    for (uint32_t id = 0; ranges->winners && id < boxes->count; id++) {
        const uint32_t *box = box_tree_at(boxes, id);
        size_t cell = cell_of(ranges, box[0], box[2]), last = cell_of(ranges, box[0], box[3]);
        while ((cell = next_open_cell(skips, cell)) <= last) {
            ranges->winners[cell] = id;
            skips[cell]++;
        }
    }
    free(skips);
    return ranges->winners != NULL;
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
        for (size_t first = 0; first < ranges->rows.count; first += MAX_AHEAD)
            place_rows(ranges, table->lookup, i, first);
    }
    if (!number_boxes(ranges, table) || !list_winners(ranges))
        return false;
    return (ranges->winners && !ranges->tie_ends) || box_tree_build(&ranges->boxes);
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
static void take_rivals(const Ranges *ranges, const uint32_t *point, uint32_t winner,
                        LookupResult *result) {
    const BoxTree *boxes = &ranges->boxes;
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

static uint32_t winner_at(const Ranges *ranges, const uint32_t *point) {
    uint32_t none = (uint32_t)ranges->boxes.count;
    if (point[0] % 2 == 0)
        return none;
    return ranges->winners ? ranges->winners[cell_of(ranges, point[0], point[1])]
                           : box_tree_lowest(&ranges->boxes, point, (IdRange){0, none});
}

/* Takes the last part off `*key`. An empty key has only empty parts. */
static Slice take_last_part(Slice *key) {
    size_t start = key->size;
    while (start && key->data[start - 1] != KEY_SEPARATOR)
        start--;
    Slice part = slice_from(*key, start);
    key->size = start - (start > 0);
    return part;
}

/* Puts each key's point in the result's `numbers`, and notes the id that wins there. */
static size_t look_ahead(LookupResult *result, const Slice *keys, size_t count) {
    const Ranges *ranges = result->table->index;
    size_t dimensions = ranges->boxes.dimensions, *winners = result->ahead.numbers;
    uint32_t *points = result->numbers.items, ranks[MAX_AHEAD];
    Slice rests[MAX_AHEAD], parts[MAX_AHEAD];
    memcpy(rests, keys, count * sizeof *keys);
    for (size_t dimension = dimensions; dimension--;) {
        for (size_t i = 0; i < count; i++)
            parts[i] = dimension ? take_last_part(&rests[i]) : rests[i];
        scale_rank(&ranges->scales[dimension], parts, count, ranks);
        for (size_t i = 0; i < count; i++)
            points[i * dimensions + dimension] = ranks[i];
    }
    for (size_t i = 0; i < count; i++)
        winners[i] = winner_at(ranges, points + i * dimensions);
    for (size_t i = 0; i < count; i++)
        if (winners[i] < ranges->boxes.count) {
            __builtin_prefetch(ranges->rows.items[winners[i]]->fields);
            __builtin_prefetch(ranges->rows.items[winners[i]]->fields + 63);
        }
    return count;
}

static void find(const Table *table, Slice key, LookupResult *result) {
    (void)key;
    const Ranges *ranges = table->index;
    size_t dimensions = ranges->boxes.dimensions;
    if (!VECTOR_RESERVE(result->numbers, dimensions * MAX_AHEAD)) {
        result->failed = true;
        return;
    }
    size_t place = lookup_result_look_ahead(result, look_ahead);
    uint32_t winner = (uint32_t)result->ahead.numbers[place];
    if (winner == ranges->boxes.count)
        return;
    take_row(result, winner);
    if (ranges->tie_ends)
        take_rivals(ranges, result->numbers.items + place * dimensions, winner, result);
}

const IndexType range_index = {.find = find, .build = build, .release = release};
