/* The keys of a table, as a trie of their characters. Immutable once built. */
#pragma once

#include "table/hash.h"

typedef struct {
    uint32_t character, folded;
    uint32_t children; /* the index of the first; the next node's `children` is their end */
    uint32_t key;      /* 1 + the index of the key that ends here, or 0 */
} TrieNode;

/* The nodes are in breadth-first order, so that a node's children lie together. The root is node
 * 0. */
typedef struct {
    TrieNode *nodes;
    Slices keys;
    size_t deepest;
} Trie;

/* Leaves out the empty key of matchEmpty. NULL if memory ran out. */
Trie *trie_new(const HashTable *rows);
void trie_free(Trie *trie);

/* Simple case folding, as in a node's `folded`. */
uint32_t trie_fold(uint32_t character);
