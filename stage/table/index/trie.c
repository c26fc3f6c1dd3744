#include "table/index/trie.h"

#include "key/key.h"
#include "table/index/sorted_keys.h"

#include <unicode/uchar.h>

uint32_t trie_fold(uint32_t character) {
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character | 0x20 : character;
    return (uint32_t)u_foldCase((UChar32)character, U_FOLD_CASE_DEFAULT);
}

static bool list_keys(Trie *trie, const HashTable *rows) {
    Slice key;
    for (const Row *at = NULL; hash_next_key(rows, &at, &key);)
        if (*key.data != KEY_EMPTY_PART && !VECTOR_ADD(trie->keys, key))
            return false;
    return keys_sort(&trie->keys);
}

/* The beginning that the key at `index` shares with the one before it, in whole characters. */
static Slice shared_head(const Trie *trie, size_t index) {
    Slice key = trie->keys.items[index], before = index ? trie->keys.items[index - 1] : SLICE("");
    __builtin_prefetch(trie->keys.items[smaller(index + 8, trie->keys.count - 1)].data);
    size_t size = 0;
    while (size < smaller(key.size, before.size) && key.data[size] == before.data[size])
        size++;
    return text_whole_characters(slice_head(key, size));
}

static size_t count_characters(Slice text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !U8_IS_TRAIL(text.data[i]);
    return count;
}

/* Fills `starts` with the index of the first node at each depth, down to two past the deepest. */
static void place_levels(Trie *trie, size_t *starts) {
    for (size_t i = 0; i < trie->keys.count; i++) {
        size_t length = count_characters(trie->keys.items[i]);
        for (size_t depth = count_characters(shared_head(trie, i)) + 1; depth <= length; depth++)
            starts[depth + 1]++;
        trie->deepest = larger(trie->deepest, length);
    }
    starts[1] = 1;
    for (size_t depth = 1; depth <= trie->deepest + 1; depth++)
        starts[depth + 1] += starts[depth];
}

/* `next` has the index of the next free node at each depth. */
static void add_key(Trie *trie, size_t index, size_t *next) {
    Slice key = trie->keys.items[index], shared = shared_head(trie, index);
    size_t depth = count_characters(shared);
    for (size_t at = shared.size; at < key.size;) {
        uint32_t character = (uint32_t)text_next(key, &at);
        depth++;
        trie->nodes[next[depth]++] = (TrieNode){.character = character,
                                                .folded = trie_fold(character),
                                                .children = (uint32_t)next[depth + 1],
                                                .key = at == key.size ? (uint32_t)index + 1 : 0};
    }
}

static bool add_nodes(Trie *trie, size_t longest_key) {
    size_t *levels = calloc(longest_key + 3, sizeof *levels);
    if (!levels)
        return false;
    place_levels(trie, levels);
    size_t count = levels[trie->deepest + 1];
    trie->nodes = count < UINT32_MAX ? allocate_large((count + 1) * sizeof *trie->nodes) : NULL;
    if (trie->nodes) {
        trie->nodes[0] = (TrieNode){.children = 1};
        trie->nodes[count] = (TrieNode){.children = (uint32_t)count};
        for (size_t i = 0; i < trie->keys.count; i++)
            add_key(trie, i, levels);
    }
    free(levels);
    return trie->nodes != NULL;
}

Trie *trie_new(const HashTable *rows) {
    Trie *trie = calloc(1, sizeof *trie);
    if (trie && list_keys(trie, rows) && add_nodes(trie, hash_longest_key(rows)))
        return trie;
    trie_free(trie);
    return NULL;
}

void trie_free(Trie *trie) {
    if (!trie)
        return;
    free(trie->nodes);
    free(trie->keys.items);
    free(trie);
}
