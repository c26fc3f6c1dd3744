/* The nearest keys by weighted edit distance. The keys form a trie, so those with a common
 * beginning share its rows of the distance matrix, and a hopeless beginning ends the search there.
 */
#include "base/text.h"
#include "table/kind.h"

#include <unicode/uchar.h>

/* More than any distance, and safe to add a cost to. */
enum { FAR = 1 << 30 };

/* The nodes are in depth-first order. */
typedef struct {
    uint32_t character, folded, depth;
    uint32_t after; /* the index past its descendants */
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

/* Keys come in order. `path` has the nodes of the one before, and `*depth` says how many. */
static bool add_key(Trie *trie, Slice key, Rows rows, uint32_t *path, uint32_t *depth) {
    uint32_t level = 0;
    for (size_t at = 0; at < key.size; level++) {
        uint32_t character = (uint32_t)text_next(key, &at);
        if (level < *depth && trie->nodes.items[path[level]].character == character)
            continue;
        path[level] = (uint32_t)trie->nodes.count;
        *depth = level + 1;
        if (trie->nodes.count == UINT32_MAX ||
            !VECTOR_ADD(trie->nodes, (Node){character, fold(character), level + 1, .after = 0}))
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
        ok = VECTOR_ADD(keys, key);
    if (ok && keys.count)
        qsort(keys.items, keys.count, sizeof key, slices_in_order);
    uint32_t path[LONGEST_FUZZY_KEY], depth = 0;
    FOR_EACH (sorted, keys)
        ok = ok && add_key(trie, *sorted, hash_find(table->rows, *sorted), path, &depth);
    free(keys.items);
    if (!ok)
        release(trie);
    return ok ? trie : NULL;
}

typedef struct {
    const Table *table;
    const size_t *costs;
    Probe *probe;
    size_t size;                     /* of the wanted key, in characters */
    const uint32_t *wanted, *folded; /* its characters, from index 1 */
    uint32_t *path, *least, *matrix; /* for each depth: its character, least distance, and row */
    size_t bound;                    /* a greater distance is of no interest */
    size_t inserts, deletes;         /* how many of each that allows */
} Search;

static void set_bound(Search *search, size_t bound) {
    const size_t *costs = search->costs;
    search->bound = bound;
    search->inserts = costs[COST_INSERT] ? bound / costs[COST_INSERT] : FAR;
    search->deletes = costs[COST_DELETE] ? bound / costs[COST_DELETE] : FAR;
}

static uint32_t *row_at(const Search *search, size_t depth) {
    return search->matrix + depth * (search->size + 2);
}

/* Fills the node's row: the distances from each beginning of the wanted key to its own. Only the
 * band that can be within the bound is worked out, with FAR on either side. */
static size_t fill_row(const Search *search, const Node *node) {
    const size_t *costs = search->costs;
    size_t depth = node->depth, least = FAR, last = smaller(search->size, depth + search->deletes);
    size_t first = smaller(depth - smaller(depth, search->inserts), search->size + 1);
    uint32_t *row = row_at(search, depth), *above = row_at(search, depth - 1);
    row[last + 1] = row[first ? first - 1 : 0] = FAR;
    if (first == 0)
        least = row[first++] = (uint32_t)(depth * costs[COST_INSERT]);
    for (size_t i = first; i <= last; i++) {
        size_t change = search->wanted[i] == node->character ? 0
                        : search->folded[i] == node->folded
                            ? smaller(costs[COST_CASE], costs[COST_REPLACE])
                            : costs[COST_REPLACE];
        size_t best = smaller(above[i - 1] + change, smaller(above[i] + costs[COST_INSERT],
                                                             row[i - 1] + costs[COST_DELETE]));
        if (i > 1 && depth > 1 && search->wanted[i - 1] == node->character &&
            search->wanted[i] == search->path[depth - 1])
            best = smaller(best, row_at(search, depth - 2)[i - 2] + costs[COST_TRANSPOSE]);
        row[i] = (uint32_t)smaller(best, FAR);
        least = smaller(least, best);
    }
    return least;
}

static void take_if_near(Search *search, const Node *node, bool only_nearest) {
    bool in_band = search->size <= node->depth + search->deletes &&
                   node->depth <= search->size + search->inserts;
    size_t distance = in_band ? row_at(search, node->depth)[search->size] : FAR;
    if (distance > search->bound)
        return;
    if (only_nearest && distance < search->bound) {
        search->probe->matches.count = 0;
        set_bound(search, distance);
    }
    probe_add(search->probe, search->table, node->rows, distance);
}

static void walk(Search *search, size_t bound, bool only_nearest) {
    const Trie *trie = search->table->index;
    set_bound(search, bound);
    for (size_t i = 0; i <= search->size; i++)
        search->matrix[i] = (uint32_t)(i * search->costs[COST_DELETE]);
    search->least[0] = 0;
    for (size_t i = 0; i < trie->nodes.count;) {
        const Node *node = &trie->nodes.items[i];
        size_t least = fill_row(search, node);
        search->path[node->depth] = node->character;
        search->least[node->depth] = (uint32_t)least;
        if (node->rows.first)
            take_if_near(search, node, only_nearest);
        /* A transposition jumps over a row. */
        bool hope = smaller(least, search->least[node->depth - 1] +
                                       search->costs[COST_TRANSPOSE]) <= search->bound;
        i = hope ? i + 1 : node->after;
    }
}

static bool prepare(Search *search, Slice key) {
    size_t levels = ((const Trie *)search->table->index)->deepest + 1, room = key.size + 2;
    if (!VECTOR_RESERVE(search->probe->numbers, 2 * room + (2 + room) * levels))
        return false;
    uint32_t *wanted = search->probe->numbers.items, *folded = wanted + room;
    for (size_t at = 0; at < key.size;) {
        wanted[++search->size] = (uint32_t)text_next(key, &at);
        folded[search->size] = fold(wanted[search->size]);
    }
    search->wanted = wanted;
    search->folded = folded;
    search->path = folded + room;
    search->least = search->path + levels;
    search->matrix = search->least + levels;
    return true;
}

static void find(const Table *table, Slice key, Probe *probe) {
    const FuzzySpec *spec = &table->lookup->fuzzy;
    Search search = {table, spec->costs.of, .probe = probe};
    if (key.size > LONGEST_FUZZY_KEY || table->row_count == 0)
        return;
    if (!prepare(&search, key)) {
        probe->failed = true;
        return;
    }
    size_t threshold = smaller(spec->threshold.value, FAR - 1);
    bool only_nearest = table->lookup->on_multiple.value != MULTIPLE_ALL;
    /* A narrow search is so much quicker that it pays to try those first. */
    size_t bound = only_nearest ? 0 : threshold, step = larger(spec->costs.of[COST_REPLACE], 1);
    for (;; bound = bound < threshold ? smaller(threshold, bound * 2 + step)
                                      : smaller(bound * 2 + step, FAR - 1)) {
        walk(&search, bound, only_nearest || bound > threshold);
        if (probe->matches.count || probe->failed ||
            (bound >= threshold && !spec->best_guesses.value))
            break;
    }
    probe->inexact = probe->matches.count > 0;
    FOR_EACH (match, probe->matches)
        probe->inexact &= match->distance > 0;
}

const Kind fuzzy_kind = {build, find, release};
