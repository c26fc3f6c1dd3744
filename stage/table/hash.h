/* Exact keys to rows. Add every row, build the index, and from then on any thread may search. */
#pragma once

#include "base/arena.h"
#include "table/row.h"

typedef struct HashTable HashTable;

/* Each row will have `width` values. NULL if memory ran out. */
HashTable *hash_new(size_t width);
void hash_free(HashTable *table);

/* These two are false if memory ran out. The key and values must have slack, unless they are empty.
 * `expected` is a hint at the number of keys. */
bool hash_add(HashTable *table, Slice key, const Slice *values, const RowPlace *place);
bool hash_build(HashTable *table, size_t expected);

/* With the table's secret seed, so that nobody can prepare keys that collide. */
unsigned hash_of_key(const HashTable *table, Slice key);

Rows hash_find(const HashTable *table, Slice key);

/* Finds many keys in turn. A lookup's cost is mostly cache misses, so each one also starts to
 * fetch what later ones will read, which then arrives while the caller is busy with this one. */
enum { LOOK_AHEAD = 32 };

typedef struct {
    const HashTable *table;
    const Slice *keys;
    size_t count, at;
    unsigned hashes[LOOK_AHEAD];
} HashCursor;

void hash_cursor_start(HashCursor *cursor, const HashTable *table, const Slice *keys, size_t count);
Rows hash_cursor_next(HashCursor *cursor);

/* The rows of each key that has several. All but the first of them know their place. */
size_t hash_repeated_count(const HashTable *table);
Rows hash_repeated(const HashTable *table, size_t index);

/* Steps through the keys, from `*at` being NULL. False after the last. */
bool hash_next_key(const HashTable *table, const Row **at, Slice *key);

size_t hash_longest_key(const HashTable *table);
size_t hash_memory(const HashTable *table);
