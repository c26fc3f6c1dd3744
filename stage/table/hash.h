/* A hash table from keys to rows. Add the rows and call hash_build; then any thread may search. */
#pragma once

#include "base/arena.h"
#include "table/row.h"

typedef struct HashTable HashTable;

/* Each row will have `width` values. NULL if memory ran out. */
HashTable *hash_new(size_t width);
void hash_free(HashTable *table);

/* hash_add and hash_build return false if memory ran out. The key and values must be followed by
 * SLACK bytes, unless they are empty. `expected` is a hint at the number of keys. */
bool hash_add(HashTable *table, Slice key, const Slice *values, const RowPlace *place);
bool hash_build(HashTable *table, size_t expected);

/* Call now and then between rows, with the `share` of the source that has been read, from 0 to 1.
 * Indexes the rows so far, in another thread if that may start, and so leaves hash_build little to
 * do. The table comes out the same with or without a thread. False if memory ran out. */
bool hash_catch_up(HashTable *table, size_t expected, double share, bool may_start_thread);

/* Hashes with the table's secret seed, so that nobody can prepare keys that collide. */
unsigned hash_of_key(const HashTable *table, Slice key);

Rows hash_find(const HashTable *table, Slice key);

/* Finds many keys in turn. A lookup's cost is mostly cache misses, so each one also starts to
 * fetch what later ones will read, which then arrives while the caller is busy with this one. */
enum { PREFETCH_WINDOW = 32 };

typedef struct {
    const HashTable *table;
    const Slice *keys;
    size_t count, at;
    unsigned hashes[PREFETCH_WINDOW];
} HashCursor;

void hash_cursor_start(HashCursor *cursor, const HashTable *table, const Slice *keys, size_t count);
Rows hash_cursor_next(HashCursor *cursor);

/* The keys that have several rows. `loose.place` is valid in each row but the first of a key. */
size_t hash_repeated_count(const HashTable *table);
Rows hash_repeated(const HashTable *table, size_t index);

/* Steps through the keys; start with `*at` NULL. Returns false after the last key. */
bool hash_next_key(const HashTable *table, const Row **at, Slice *key);

size_t hash_longest_key(const HashTable *table);
size_t hash_memory(const HashTable *table);
