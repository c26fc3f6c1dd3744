#include "base/arena.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) allocate_large(size)
#include "table/hash.h"

#define XXH_INLINE_ALL
#include <sys/random.h>
#include <xxhash.h>

/* The number of rows is known before the first is indexed, so the buckets never have to grow. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS (1U << table->bucket_bits)
#define HASH_INITIAL_NUM_BUCKETS_LOG2 (table->bucket_bits)

/* A key that repeats is indexed by a stand-in, so that other rows need no room for a link. Its
 * fields are an empty key, which no real row has, and then a Group. */
typedef struct {
    Row *first, *last;
} Group;

struct HashTable {
    Arena arena;
    Row *index;
    Row *waiting, **waiting_end;
    VECTOR(const Row *) stand_ins;
    uint64_t seed;
    size_t width, rows, longest_key;
    unsigned bucket_bits;
};

HashTable *hash_new(size_t width) {
    HashTable *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->width = width;
    table->waiting_end = &table->waiting;
    /* A secret seed keeps anyone from preparing keys that collide. */
    if (getentropy(&table->seed, sizeof table->seed) != 0)
        table->seed = (uintptr_t)table;
    return table;
}

void hash_free(HashTable *table) {
    if (!table)
        return;
    HASH_CLEAR(hh, table->index);
    arena_free(&table->arena);
    free(table->stand_ins.items);
    free(table);
}

static unsigned hash_of(const HashTable *table, Slice key) {
    return (unsigned)XXH3_64bits_withSeed(key.data, key.size, table->seed);
}

bool hash_add(HashTable *table, Slice key, const Slice *values, const RowPlace *place) {
    size_t size = sizeof(Row) + field_room(key.size);
    for (size_t i = 0; i < table->width; i++)
        size += field_room(values[i].size);
    bool fits = key.size <= UINT32_MAX && table->rows < UINT32_MAX;
    Row *row = fits ? arena_take(&table->arena, size) : NULL;
    if (!row)
        return false;
    row->loose.next = NULL;
    row->loose.place = *place;
    row->loose.hash = hash_of(table, key);
    unsigned char *at = field_put(row->fields, key);
    for (size_t i = 0; i < table->width; i++)
        at = field_put(at, values[i]);
    *table->waiting_end = row;
    table->waiting_end = &row->loose.next;
    table->rows++;
    table->longest_key = larger(table->longest_key, key.size);
    return true;
}

static Row *find(const HashTable *table, Slice key, unsigned hash) {
    Row *row;
    HASH_FIND_BYHASHVALUE(hh, table->index, key.data, key.size, hash, row);
    return row;
}

static bool insert(HashTable *table, Row *row, Slice key, unsigned hash) {
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->index, key.data, (unsigned)key.size, hash, row);
    if (row->hh.tbl)
        row->hh.tbl->noexpand = 1;
    return row->hh.tbl != NULL;
}

static bool is_stand_in(const Row *row) {
    return row->fields[0] == 0;
}

static Group group_of(const Row *stand_in) {
    Group group;
    memcpy(&group, stand_in->fields + 1, sizeof group);
    return group;
}

static bool add_repeat(HashTable *table, Row *indexed, Row *row, unsigned hash) {
    Group group = is_stand_in(indexed) ? group_of(indexed) : (Group){indexed, indexed};
    if (!is_stand_in(indexed)) {
        indexed = arena_take(&table->arena, sizeof(Row) + 1 + sizeof group);
        if (!indexed || !insert(table, indexed, row_key(row), hash) ||
            !VECTOR_ADD(table->stand_ins, indexed))
            return false;
        indexed->fields[0] = 0;
        HASH_DELETE(hh, table->index, group.first);
    }
    group.last->loose.next = row;
    group.last = row;
    memcpy(indexed->fields + 1, &group, sizeof group);
    return true;
}

static const UT_hash_bucket *bucket_of(const HashTable *table, unsigned hash) {
    const UT_hash_table *index = table->index->hh.tbl;
    return &index->buckets[hash & (index->num_buckets - 1)];
}

/* Brings into the cache what finding these hashes will read. The index must not be empty. */
static void prefetch(const HashTable *table, const unsigned *hashes, size_t count) {
    const UT_hash_handle *heads[LOOKUP_BATCH];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(bucket_of(table, hashes[i]));
    for (size_t i = 0; i < count; i++) {
        heads[i] = bucket_of(table, hashes[i])->hh_head;
        if (heads[i]) {
            __builtin_prefetch(&heads[i]->hh_next);
            __builtin_prefetch((const char *)&heads[i]->hh_next + 64);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (heads[i] && heads[i]->hashv != hashes[i] && heads[i]->hh_next) {
            __builtin_prefetch(&heads[i]->hh_next->hh_next);
            __builtin_prefetch((const char *)&heads[i]->hh_next->hh_next + 64);
        }
}

static bool index_batch(HashTable *table) {
    Row *rows[LOOKUP_BATCH];
    unsigned hashes[LOOKUP_BATCH];
    size_t count = 0;
    for (; count < LOOKUP_BATCH && table->waiting; count++) {
        rows[count] = table->waiting;
        hashes[count] = table->waiting->loose.hash;
        table->waiting = table->waiting->loose.next;
    }
    if (table->index)
        prefetch(table, hashes, count);
    for (size_t i = 0; i < count; i++) {
        Slice key = row_key(rows[i]);
        Row *indexed = find(table, key, hashes[i]);
        if (indexed ? !add_repeat(table, indexed, rows[i], hashes[i])
                    : !insert(table, rows[i], key, hashes[i]))
            return false;
    }
    return true;
}

bool hash_build(HashTable *table, size_t expected) {
    /* Spare buckets shorten searches, and are worth their 16 bytes while they are few. */
    enum { FEW = 1 << 19, MOST_BITS = 31 };
    size_t roomy = larger(smaller(expected, table->rows * 8), table->rows * 2);
    size_t buckets = larger(smaller(roomy, FEW), table->rows * 2 / 3);
    table->bucket_bits = 1;
    while (table->bucket_bits < MOST_BITS && (size_t)1 << table->bucket_bits < buckets)
        table->bucket_bits++;
    while (table->waiting)
        if (!index_batch(table))
            return false;
    return true;
}

static Rows rows_of(const Row *row) {
    if (!row || !is_stand_in(row))
        return (Rows){row, row};
    Group group = group_of(row);
    return (Rows){group.first, group.last};
}

void hash_find(const HashTable *table, const Slice *keys, size_t count, Rows *found) {
    unsigned hashes[LOOKUP_BATCH];
    for (size_t i = 0; i < count; i++)
        hashes[i] = keys[i].size <= table->longest_key ? hash_of(table, keys[i]) : 0;
    if (table->index)
        prefetch(table, hashes, count);
    for (size_t i = 0; i < count; i++)
        found[i] = rows_of(find(table, keys[i], hashes[i]));
}

size_t hash_repeated_count(const HashTable *table) {
    return table->stand_ins.count;
}

Rows hash_repeated(const HashTable *table, size_t index) {
    return rows_of(table->stand_ins.items[index]);
}

bool hash_next_key(const HashTable *table, const Row **at, Slice *key) {
    *at = *at ? (*at)->hh.next : table->index;
    if (*at)
        *key = (Slice){(*at)->hh.key, (*at)->hh.keylen};
    return *at != NULL;
}

size_t hash_rows(const HashTable *table) {
    return table->rows;
}

size_t hash_longest_key(const HashTable *table) {
    return table->longest_key;
}

size_t hash_memory(const HashTable *table) {
    return table->arena.used + (table->index ? sizeof(UT_hash_bucket) << table->bucket_bits : 0);
}
