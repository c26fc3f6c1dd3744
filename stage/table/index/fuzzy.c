/* The nearest keys by weighted edit distance. The keys form a trie, so those with a common
 * beginning share its rows of the distance matrix, and a hopeless beginning ends the search there.
 *
 * With a spellingThreshold, one search by the costs finds the keys within it. Without, the search
 * ignores case and counts edits, and only the keys that it finds are measured by the costs. */
#include "base/text.h"
#include "table/index.h"

#include <unicode/uchar.h>

/* More than any distance, and safe to add a cost to. */
enum { FAR = 1 << 30 };

enum { NO_CHARACTER = UCHAR_MAX_VALUE + 1 };

/* The nodes are in depth-first order. */
typedef struct {
    uint32_t character, folded, depth;
    uint32_t after; /* the index of the first node that is not below this one */
    Rows rows;      /* of the key that ends here, if any does */
} Node;

typedef struct {
    VECTOR(Node) nodes;
    size_t deepest;
} Trie;

static void release(void *index) {
    if (index)
        free(((Trie *)index)->nodes.items);
    free(index);
}

static uint32_t fold(uint32_t character) {
    return (uint32_t)u_foldCase((UChar32)character, U_FOLD_CASE_DEFAULT);
}

/* Keys must come in sorted order. `path` holds the `*depth` nodes of the previous key. */
static bool add_key(Trie *trie, Slice key, Rows rows, uint32_t *path, uint32_t *depth) {
    uint32_t level = 0;
    for (size_t at = 0; at < key.size; level++) {
        uint32_t character = (uint32_t)text_next(key, &at);
        if (level < *depth && trie->nodes.items[path[level]].character == character)
            continue;
        path[level] = (uint32_t)trie->nodes.count;
        *depth = level + 1;
        if (trie->nodes.count == UINT32_MAX ||
            !VECTOR_ADD(
                trie->nodes,
                (Node){.character = character, .folded = fold(character), .depth = level + 1}))
            return false;
    }
    for (uint32_t i = 0; i < level; i++)
        trie->nodes.items[path[i]].after = (uint32_t)trie->nodes.count;
    if (level)
        trie->nodes.items[path[level - 1]].rows = rows;
    trie->deepest = larger(trie->deepest, level);
    return true;
}

static void *build(const Table *table) {
    Trie *trie = calloc(1, sizeof *trie);
    Slices keys = {0};
    bool ok = trie != NULL;
    Slice key;
    for (const Row *at = NULL; ok && hash_next_key(table->rows, &at, &key);)
        ok = *key.data == KEY_EMPTY_PART || VECTOR_ADD(keys, key);
    if (ok && keys.count)
        qsort(keys.items, keys.count, sizeof key, slices_in_order);
    uint32_t path[MAX_FUZZY_KEY_SIZE], depth = 0;
    FOR_EACH (sorted, keys)
        ok = ok && add_key(trie, *sorted, hash_find(table->rows, *sorted), path, &depth);
    free(keys.items);
    if (!ok)
        release(trie);
    return ok ? trie : NULL;
}

/* What is compared, and at which costs. */
typedef struct {
    const size_t *costs;
    bool caseless;
} Metric;

/* The costs by which a distance is a number of edits. */
static const size_t unit_costs[COST_COUNT] = {
    [COST_TRANSPOSE] = 1, [COST_DELETE] = 1, [COST_INSERT] = 1, [COST_REPLACE] = 1};

typedef struct {
    const Table *table;
    const Node *nodes;
    LookupResult *result;
    Metric metric;
    size_t size;                     /* of the wanted key, in characters */
    const uint32_t *wanted, *folded; /* its characters, from index 1 */
    uint32_t *path, *least, *matrix; /* for each depth: its node's index, least distance, and row */
    uint32_t *measure_matrix;        /* for measuring a key that has been found */
    size_t bound;                    /* a greater distance is of no interest */
    size_t inserts, deletes;         /* how many of each `bound` allows */
} Search;

/* The limit when no spellingThreshold is set. `length` is the shorter key's. */
static size_t edits_allowed(size_t length) {
    enum { ONE_EDIT_FROM = 5, TWO_EDITS_FROM = 8 };
    return (size_t)(length >= ONE_EDIT_FROM) + (length >= TWO_EDITS_FROM);
}

static void set_bound(Search *search, size_t bound) {
    const size_t *costs = search->metric.costs;
    search->bound = bound;
    search->inserts = costs[COST_INSERT] ? bound / costs[COST_INSERT] : FAR;
    search->deletes = costs[COST_DELETE] ? bound / costs[COST_DELETE] : FAR;
}

static uint32_t *row_at(const Search *search, size_t depth) {
    return search->matrix + depth * (search->size + 2);
}

static uint32_t character_of(const Search *search, const Node *node) {
    return search->metric.caseless ? node->folded : node->character;
}

static void fill_first_row(const Search *search) {
    for (size_t i = 0; i <= search->size; i++)
        search->matrix[i] = (uint32_t)(i * search->metric.costs[COST_DELETE]);
}

/* Fills the node's row: the distances from each prefix of the wanted key to the node's key. Only
 * the band that can be within the bound is worked out, with FAR on either side. */
__attribute__((always_inline)) static inline size_t fill_row(const Search *search,
                                                             const Node *node) {
    const size_t *costs = search->metric.costs;
    size_t depth = node->depth, least = FAR, last = smaller(search->size, depth + search->deletes);
    size_t first = smaller(depth - smaller(depth, search->inserts), search->size + 1);
    uint32_t *row = row_at(search, depth), *above = row_at(search, depth - 1);
    row[last + 1] = row[first ? first - 1 : 0] = FAR;
    if (first == 0)
        least = row[first++] = (uint32_t)(depth * costs[COST_INSERT]);
    const uint32_t *wanted = search->metric.caseless ? search->folded : search->wanted;
    uint32_t character = character_of(search, node), previous = NO_CHARACTER;
    if (depth > 1)
        previous = character_of(search, &search->nodes[search->path[depth - 1]]);
    for (size_t i = first; i <= last; i++) {
        size_t change = costs[COST_REPLACE];
        if (search->folded[i] == node->folded)
            change = wanted[i] == character ? 0 : smaller(change, costs[COST_CASE]);
        size_t best = smaller(above[i - 1] + change, smaller(above[i] + costs[COST_INSERT],
                                                             row[i - 1] + costs[COST_DELETE]));
        if (wanted[i] == previous && i > 1 && wanted[i - 1] == character)
            best = smaller(best, row_at(search, depth - 2)[i - 2] + costs[COST_TRANSPOSE]);
        row[i] = (uint32_t)smaller(best, FAR);
        least = smaller(least, best);
    }
    return least;
}

/* The distance to the node's key, whose row is filled; more than the bound if outside the band. */
static size_t distance_to(const Search *search, const Node *node) {
    bool in_band = search->size <= node->depth + search->deletes &&
                   node->depth <= search->size + search->inserts;
    return in_band ? row_at(search, node->depth)[search->size] : FAR;
}

static size_t widen(const Search *search, size_t bound) {
    return smaller(bound * 2 + larger(search->metric.costs[COST_REPLACE], 1), FAR - 1);
}

/* The distance by the lookup's costs to the key at which the walk stands. */
static size_t measure(const Search *walking, const Node *node, bool caseless) {
    Search search = *walking;
    search.metric = (Metric){walking->table->lookup->fuzzy.costs.of, caseless};
    search.matrix = walking->measure_matrix;
    fill_first_row(&search);
    for (size_t bound = widen(&search, 0);; bound = widen(&search, bound)) {
        set_bound(&search, bound);
        for (size_t depth = 1; depth <= node->depth; depth++)
            fill_row(&search, &search.nodes[search.path[depth]]);
        size_t distance = distance_to(&search, node);
        if (distance <= bound)
            return distance;
    }
}

/* A key that repeats in the table stands for its last row, unless onMultiple says otherwise. */
static void add_matches(const Table *table, LookupResult *result, Rows rows, size_t distance,
                        size_t rank) {
    size_t first = result->matches.count;
    if (!table->lookup->on_multiple.given)
        rows.first = rows.last;
    lookup_result_add(result, table, rows, distance);
    for (size_t i = first; i < result->matches.count; i++)
        result->matches.items[i].rank = rank;
}

/* Case ranks only the keys that need no other edit. Otherwise a document in capitals would favour
 * the shorter of two keys. */
static void take_caseless(const Search *search, const Node *node, size_t found) {
    bool counts_edits = search->metric.costs == unit_costs;
    if (counts_edits && found > edits_allowed(smaller(search->size, node->depth)))
        return;
    size_t distance = measure(search, node, false);
    size_t rank = counts_edits && found == 0 ? distance : FAR + measure(search, node, true);
    add_matches(search->table, search->result, node->rows, distance, rank);
}

static void take_if_near(Search *search, const Node *node, bool only_nearest) {
    size_t distance = distance_to(search, node);
    if (distance > search->bound)
        return;
    if (only_nearest && distance < search->bound) {
        search->result->matches.count = 0;
        set_bound(search, distance);
    }
    if (search->metric.caseless)
        take_caseless(search, node, distance);
    else
        add_matches(search->table, search->result, node->rows, distance, distance);
}

static void walk(Search *search, size_t bound, bool only_nearest) {
    const Trie *trie = search->table->index;
    set_bound(search, bound);
    fill_first_row(search);
    search->least[0] = 0;
    for (size_t i = 0; i < trie->nodes.count;) {
        const Node *node = &trie->nodes.items[i];
        size_t least = fill_row(search, node);
        search->path[node->depth] = (uint32_t)i;
        search->least[node->depth] = (uint32_t)least;
        if (node->rows.first)
            take_if_near(search, node, only_nearest);
        /* A transposition jumps over a row. */
        bool may_match = smaller(least, search->least[node->depth - 1] +
                                            search->metric.costs[COST_TRANSPOSE]) <= search->bound;
        i = may_match ? i + 1 : node->after;
    }
}

static bool prepare(Search *search, Slice key) {
    const Trie *trie = search->table->index;
    size_t levels = trie->deepest + 1, room = key.size + 2;
    if (!VECTOR_RESERVE(search->result->numbers, 2 * room + (2 + 2 * room) * levels))
        return false;
    uint32_t *wanted = search->result->numbers.items, *folded = wanted + room;
    for (size_t at = 0; at < key.size;) {
        wanted[++search->size] = (uint32_t)text_next(key, &at);
        folded[search->size] = fold(wanted[search->size]);
    }
    search->nodes = trie->nodes.items;
    search->wanted = wanted;
    search->folded = folded;
    search->path = folded + room;
    search->least = search->path + levels;
    search->matrix = search->least + levels;
    search->measure_matrix = search->matrix + room * levels;
    return true;
}

static bool is_finished(const Search *search) {
    return search->result->matches.count || search->result->failed;
}

/* Finds the nearest keys, if they are within `most`. A search with a small bound is so much quicker
 * that it pays to start at `bound` and widen it step by step. */
static void find_nearest(Search *search, size_t bound, size_t most) {
    walk(search, bound, true);
    while (!is_finished(search) && bound < most) {
        bound = smaller(widen(search, bound), most);
        walk(search, bound, true);
    }
}

/* Whether any two edits cost more than any one. */
static bool fewer_edits_are_nearer(const size_t *costs) {
    size_t least = SIZE_MAX, most = 0;
    for (Cost cost = 0; cost < COST_COUNT; cost++)
        if (cost != COST_CASE) {
            least = smaller(least, costs[cost]);
            most = larger(most, costs[cost]);
        }
    return 2 * least > most;
}

static void find_by_edits(Search *search, bool all) {
    const FuzzySpec *spec = &search->table->lookup->fuzzy;
    size_t most = edits_allowed(search->size), edits = all ? most : 0;
    search->metric = (Metric){unit_costs, true};
    walk(search, edits, false);
    while (!is_finished(search) && edits < most) {
        edits = fewer_edits_are_nearer(spec->costs.of) ? edits + 1 : most;
        walk(search, edits, false);
    }
    search->metric.costs = spec->costs.of;
    if (!is_finished(search) && spec->best_guesses.value)
        find_nearest(search, 0, FAR - 1);
}

static void find_by_threshold(Search *search, bool all) {
    const FuzzySpec *spec = &search->table->lookup->fuzzy;
    size_t threshold = smaller(spec->threshold.value, FAR - 1);
    search->metric = (Metric){spec->costs.of, false};
    if (all)
        walk(search, threshold, false);
    else
        find_nearest(search, 0, threshold);
    if (!is_finished(search) && spec->best_guesses.value)
        find_nearest(search, widen(search, threshold), FAR - 1);
}

static void find(const Table *table, Slice key, LookupResult *result) {
    const LookupSpec *lookup = table->lookup;
    Search search = {.table = table, .result = result};
    if (key.size > MAX_FUZZY_KEY_SIZE || table->row_count == 0)
        return;
    /* The key itself never loses by a tie, even with another that an edit of no cost reaches. */
    if (!lookup->on_multiple.given)
        add_matches(table, result, hash_find(table->rows, key), 0, 0);
    if (is_finished(&search))
        return;
    if (!prepare(&search, key)) {
        result->failed = true;
        return;
    }
    bool all = lookup->on_multiple.value == MULTIPLE_ALL;
    if (lookup->fuzzy.threshold.given)
        find_by_threshold(&search, all);
    else
        find_by_edits(&search, all);
    result->inexact = result->matches.count > 0;
    FOR_EACH (match, result->matches)
        result->inexact &= match->distance > 0;
}

const IndexType fuzzy_index = {
    .word = "fuzzy",
    .find = find,
    .build = build,
    .release = release,
    .max_key_size = MAX_FUZZY_KEY_SIZE,
    .bad_table_key = "is longer than 1000 bytes, which is too long for match fuzzy",
    .is_fuzzy = true,
};
