/* The nearest keys by weighted edit distance. The keys form a trie, so those with a common
 * beginning share its rows of the distance matrix, and a hopeless beginning ends the search there.
 *
 * With a spellingThreshold, one search by the costs finds the keys within it. Without, a quicker
 * search ignores case and counts edits, and only the keys that it finds are measured by the costs.
 */
#include "base/text.h"
#include "table/index.h"
#include "table/index/trie.h"

#include <unicode/uchar.h>

/* More than any distance, and safe to add a cost to. */
enum { FAR = 1 << 30 };

enum { NO_CHARACTER = UCHAR_MAX_VALUE + 1 };

/* The most edits that are allowed without a spellingThreshold. */
enum { MAX_EDITS = 2 };

static void *build(const Table *table) {
    return trie_new(table->rows);
}

static void release(void *index) {
    trie_free(index);
}

/* What is compared, and at which costs. */
typedef struct {
    const size_t *costs;
    bool caseless;
} Metric;

typedef struct {
    const Table *table;
    const TrieNode *nodes;
    LookupResult *result;
    Metric metric;
    size_t size;                     /* of the wanted key, in characters */
    const uint32_t *wanted, *folded; /* its characters, from index 1; `folded` is padded */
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

static uint32_t character_of(const Search *search, const TrieNode *node) {
    return search->metric.caseless ? node->folded : node->character;
}

static void fill_first_row(const Search *search) {
    for (size_t i = 0; i <= search->size; i++)
        search->matrix[i] = (uint32_t)(i * search->metric.costs[COST_DELETE]);
}

/* Fills the row of the node at `depth` in `path`: the distances from each prefix of the wanted key
 * to the node's key. Only the band that can be within the bound is worked out, with FAR on either
 * side. */
__attribute__((always_inline)) static inline size_t fill_row(const Search *search, size_t depth) {
    const TrieNode *node = &search->nodes[search->path[depth]];
    const size_t *costs = search->metric.costs;
    size_t least = FAR, last = smaller(search->size, depth + search->deletes);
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

/* The distance to the key whose last row is at `depth`; more than the bound if outside the band. */
static size_t distance_to(const Search *search, size_t depth) {
    bool in_band =
        search->size <= depth + search->deletes && depth <= search->size + search->inserts;
    return in_band ? row_at(search, depth)[search->size] : FAR;
}

static size_t widen(const Search *search, size_t bound) {
    return smaller(bound * 2 + larger(search->metric.costs[COST_REPLACE], 1), FAR - 1);
}

/* The distance by the lookup's costs to the key at which the walk stands. */
static size_t measure(const Search *walking, size_t length, bool caseless) {
    Search search = *walking;
    search.metric = (Metric){walking->table->lookup->fuzzy.costs.of, caseless};
    search.matrix = walking->measure_matrix;
    fill_first_row(&search);
    for (size_t bound = widen(&search, 0);; bound = widen(&search, bound)) {
        set_bound(&search, bound);
        for (size_t depth = 1; depth <= length; depth++)
            fill_row(&search, depth);
        size_t distance = distance_to(&search, length);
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

static Rows rows_at(const Search *search, size_t depth) {
    const Trie *trie = search->table->index;
    return hash_find(search->table->rows,
                     trie->keys.items[search->nodes[search->path[depth]].key - 1]);
}

static bool has_both_cases(Slice key) {
    bool has_upper = false, has_lower = false;
    for (size_t at = 0; at < key.size && !(has_upper && has_lower);) {
        int32_t character = text_next(key, &at);
        has_upper |= u_isupper(character);
        has_lower |= u_islower(character);
    }
    return has_upper && has_lower;
}

/* Beside other edits, case ranks only keys that are both in mixed case. Otherwise a document or a
 * table in capitals would favour the shorter of two keys. */
static void take_caseless(const Search *search, size_t depth, bool differs_only_in_case) {
    const LookupResult *result = search->result;
    size_t distance = measure(search, depth, false), rank = distance;
    if (!differs_only_in_case) {
        bool case_counts = has_both_cases(result->keys->items[result->next - 1]) &&
                           has_both_cases(row_key(rows_at(search, depth).first));
        rank = FAR + (case_counts ? distance : measure(search, depth, true));
    }
    add_matches(search->table, search->result, rows_at(search, depth), distance, rank);
}

static void take_if_near(Search *search, size_t depth, bool only_nearest) {
    size_t distance = distance_to(search, depth);
    if (distance > search->bound)
        return;
    if (only_nearest && distance < search->bound) {
        search->result->matches.count = 0;
        set_bound(search, distance);
    }
    if (search->metric.caseless)
        take_caseless(search, depth, false);
    else
        add_matches(search->table, search->result, rows_at(search, depth), distance, distance);
}

static void walk(Search *search, size_t bound, bool only_nearest) {
    const TrieNode *nodes = search->nodes;
    uint32_t *path = search->path;
    set_bound(search, bound);
    fill_first_row(search);
    search->least[0] = path[0] = 0;
    path[1] = nodes->children;
    for (size_t depth = 1; depth;) {
        if (path[depth] == nodes[path[depth - 1] + 1].children) {
            path[--depth]++;
            continue;
        }
        const TrieNode *node = &nodes[path[depth]];
        size_t least = fill_row(search, depth);
        search->least[depth] = (uint32_t)least;
        if (node->key)
            take_if_near(search, depth, only_nearest);
        /* A transposition jumps over a row. */
        if (smaller(least, search->least[depth - 1] + search->metric.costs[COST_TRANSPOSE]) <=
            search->bound)
            path[++depth] = node->children;
        else
            path[depth]++;
    }
}

/* A row of the matrix of edit counts, as sets of bits. Bit N stands for the prefix of the wanted
 * key that is N - MAX_EDITS characters longer than the node's key; no other is near enough. */
typedef struct {
    unsigned within[MAX_EDITS + 1]; /* the prefixes that are at most so many edits away */
    unsigned swaps[MAX_EDITS];      /* those that a transposition may reach in the next row */
} EditRow;

enum { BAND = 2 * MAX_EDITS + 1 };

/* `ends` has the last character of each prefix of the new row. */
static inline EditRow next_edit_row(const EditRow *above, const uint32_t *ends,
                                    uint32_t character) {
    unsigned same = 0;
    for (unsigned bit = 0; bit < BAND; bit++)
        same |= (unsigned)(ends[bit] == character) << bit;
    EditRow row = {.within = {above->within[0] & same}};
    for (size_t fewer = 0; fewer < MAX_EDITS; fewer++) {
        unsigned replaced = above->within[fewer], inserted = above->within[fewer] >> 1;
        unsigned deleted = row.within[fewer] << 1, swapped = above->swaps[fewer] & same << 1;
        row.within[fewer + 1] =
            (above->within[fewer + 1] & same) | replaced | inserted | deleted | swapped;
        row.swaps[fewer] = above->within[fewer] & same >> 1;
    }
    return row;
}

/* The characters that can follow `row` within `edits`: a bit for each one's remainder by 64. */
static uint64_t next_characters(const EditRow *row, const uint32_t *ends, size_t edits) {
    if (edits && row->within[edits - 1])
        return UINT64_MAX;
    uint64_t characters = 0;
    for (unsigned bits = row->within[edits] | (edits ? row->swaps[edits - 1] >> 1 : 0); bits;
         bits &= bits - 1)
        characters |= UINT64_C(1) << ends[__builtin_ctz(bits)] % 64;
    return characters;
}

static void take_if_within(const Search *search, const EditRow *row, size_t depth, size_t edits) {
    size_t bit = search->size + MAX_EDITS - depth;
    edits = smaller(edits, edits_allowed(smaller(search->size, depth)));
    if (bit < BAND && row->within[edits] >> bit & 1)
        take_caseless(search, depth, row->within[0] >> bit & 1);
}

/* Takes the keys within `edits` below the node that has the row `above`, at `depth` - 1. */
static void walk_by_edits(const Search *search, const EditRow *above, size_t depth, size_t edits) {
    const TrieNode *parent = &search->nodes[search->path[depth - 1]];
    const uint32_t *ends = search->folded + depth - MAX_EDITS;
    uint64_t characters = next_characters(above, ends, edits);
    for (uint32_t i = parent->children; i < parent[1].children; i++) {
        const TrieNode *node = &search->nodes[i];
        if (!(characters >> node->folded % 64 & 1))
            continue;
        __builtin_prefetch(&search->nodes[node[1].children]);
        EditRow row = next_edit_row(above, ends, node->folded);
        search->path[depth] = i;
        if (node->key)
            take_if_within(search, &row, depth, edits);
        if (row.within[edits] && depth < search->size + edits)
            walk_by_edits(search, &row, depth + 1, edits);
    }
}

static void find_within(const Search *search, size_t edits) {
    EditRow first = {0};
    for (unsigned deletes = 0; deletes <= MAX_EDITS; deletes++)
        first.within[deletes] = ((2U << deletes) - 1) << MAX_EDITS;
    search->path[0] = 0;
    walk_by_edits(search, &first, 1, edits);
}

static bool prepare(Search *search, Slice key) {
    const Trie *trie = search->table->index;
    size_t levels = trie->deepest + 2, room = key.size + 2 + BAND;
    if (!VECTOR_RESERVE(search->result->numbers, 2 * room + (2 + 2 * room) * levels))
        return false;
    uint32_t *wanted = search->result->numbers.items, *folded = wanted + room;
    for (size_t i = 0; i < 2 * room; i++)
        wanted[i] = NO_CHARACTER;
    for (size_t at = 0; at < key.size;) {
        wanted[++search->size] = (uint32_t)text_next(key, &at);
        folded[search->size] = trie_fold(wanted[search->size]);
    }
    search->nodes = trie->nodes;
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
    find_within(search, edits);
    while (!is_finished(search) && edits < most) {
        edits = fewer_edits_are_nearer(spec->costs.of) ? edits + 1 : most;
        find_within(search, edits);
    }
    search->metric = (Metric){spec->costs.of, true};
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
