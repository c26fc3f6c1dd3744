/* The HashTable is uthash, with its buckets sized once and its memory prefetched. */
#include "table/indexer.h"

#define HASH_NONFATAL_OOM 1
#define HASH_KEYCMP(a, b, size) !slice_equal((Slice){a, size}, (Slice){b, size})
#define uthash_malloc(size) allocate_large(size)
#include "table/hash.h"

#define XXH_INLINE_ALL
#include <sys/random.h>
#include <xxhash.h>

/* The number of rows is known or estimated before the first is indexed, so the buckets never grow.
 */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS (1U << table->bucket_bits)
#define HASH_INITIAL_NUM_BUCKETS_LOG2 (table->bucket_bits)

/* Spare buckets shorten searches, and are worth their 16 bytes while they are few. */
enum { MAX_ROOMY_BUCKETS = 1 << 19, MAX_BUCKET_BITS = 31 };

/* A key that repeats is indexed by a stand-in, so that other rows need no room for a link. Its
 * fields are an empty key, which no real row has, and then a Group. */
typedef struct {
    Row *first, *last;
} Group;

/* The buckets are sized by an estimate once there are this many rows, and an eighth of the source.
 */
enum { MIN_ROWS_FOR_ESTIMATE = 4096, MAX_GROWTH = 8 };

enum { CACHE_LINE = 64 };

struct HashTable {
    uint64_t seed;
    size_t width;
    unsigned bucket_bits; /* 0 until the buckets are sized */

    /* While there is an Indexer, these are its thread's. */
    Row *index;
    Row *waiting; /* the first of a list of the rows that are yet to be indexed */
    size_t indexed;
    VECTOR(const Row *) stand_ins;
    Arena stand_in_arena;

    char apart[2 * CACHE_LINE]; /* keeps the two threads from writing to one cache line */

    Arena arena;
    Row **waiting_end;
    size_t rows, longest_key;
    size_t offered; /* how many rows may be indexed before hash_build */
    Indexer *indexer;
    bool tried_thread;
};

HashTable *hash_new(size_t width) {
    HashTable *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->width = width;
    table->waiting_end = &table->waiting;
    if (getentropy(&table->seed, sizeof table->seed) != 0)
        table->seed = (uintptr_t)table;
    return table;
}

void hash_free(HashTable *table) {
    if (!table)
        return;
    indexer_finish(table->indexer);
    HASH_CLEAR(hh, table->index);
    arena_free(&table->stand_in_arena);
    arena_free(&table->arena);
    free(table->stand_ins.items);
    free(table);
}

__attribute__((flatten)) static inline unsigned hash_of(const HashTable *table, Slice key) {
    return (unsigned)XXH3_64bits_withSeed(key.data, key.size, table->seed);
}

unsigned hash_of_key(const HashTable *table, Slice key) {
    return hash_of(table, key);
}

__attribute__((flatten)) bool hash_add(HashTable *table, Slice key, const Slice *values,
                                       const RowPlace *place) {
    size_t size = sizeof(Row) + field_room(key.size);
    for (size_t i = 0; i < table->width; i++)
        size += field_room(values[i].size);
    bool fits = key.size <= UINT32_MAX;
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

static inline Row *find(const HashTable *table, Slice key, unsigned hash) {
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
        indexed = arena_take(&table->stand_in_arena, sizeof(Row) + 1 + sizeof group);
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

/* GCC takes a function that only prefetches for one with no effect, and drops it unless inlined. */
#define PREFETCHER __attribute__((always_inline)) static inline void

/* Finding a hash reads its bucket, the first row there, and sometimes a second: three fetches, of
 * which each needs the one before. A valid address replaces NULL, to spare a branch. */
PREFETCHER fetch_row(const HashTable *table, const UT_hash_handle *handle) {
    const char *start = (const char *)&(handle ? handle : &table->index->hh)->hh_next;
    __builtin_prefetch(start);
    __builtin_prefetch(start + 48);
    __builtin_prefetch(start + 96);
}

PREFETCHER fetch_first(const HashTable *table, unsigned hash) {
    fetch_row(table, bucket_of(table, hash)->hh_head);
}

PREFETCHER fetch_second(const HashTable *table, unsigned hash) {
    const UT_hash_handle *first = bucket_of(table, hash)->hh_head;
    if (first && first->hashv != hash)
        fetch_row(table, first->hh_next);
}

static bool index_batch(HashTable *table, size_t count) {
    Row *rows[PREFETCH_WINDOW];
    unsigned hashes[PREFETCH_WINDOW];
    for (size_t i = 0; i < count; i++) {
        rows[i] = table->waiting;
        hashes[i] = table->waiting->loose.hash;
        table->waiting = table->waiting->loose.next;
        if (table->index)
            __builtin_prefetch(bucket_of(table, hashes[i]));
    }
    table->indexed += count;
    for (size_t i = 0; table->index && i < count; i++)
        fetch_first(table, hashes[i]);
    for (size_t i = 0; table->index && table->indexed > MAX_ROOMY_BUCKETS && i < count; i++)
        fetch_second(table, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        Slice key = row_key(rows[i]);
        Row *indexed = find(table, key, hashes[i]);
        if (indexed ? !add_repeat(table, indexed, rows[i], hashes[i])
                    : !insert(table, rows[i], key, hashes[i]))
            return false;
    }
    return true;
}

__attribute__((flatten)) static bool index_rows(void *context, size_t count) {
    HashTable *table = context;
    while (table->indexed < count)
        if (!index_batch(table, smaller(count - table->indexed, PREFETCH_WINDOW)))
            return false;
    return true;
}

static unsigned bucket_bits_for(size_t rows, size_t expected) {
    size_t roomy = larger(smaller(expected, rows * 8), rows * 2);
    size_t buckets = larger(smaller(roomy, MAX_ROOMY_BUCKETS), rows * 2 / 3);
    unsigned bits = 1;
    while (bits < MAX_BUCKET_BITS && (size_t)1 << bits < buckets)
        bits++;
    return bits;
}

/* Whether the buckets are nearly enough for the rows so far. */
static bool has_enough_buckets(const HashTable *table, size_t expected) {
    return table->bucket_bits >= bucket_bits_for(table->rows * 4 / 5, expected * 4 / 5);
}

bool hash_catch_up(HashTable *table, size_t expected, double share, bool may_start_thread) {
    if (table->rows < MIN_ROWS_FOR_ESTIMATE || !(share > 0))
        return true;
    double growth = share < 1 ? 1 / share : 1;
    if (!table->bucket_bits && growth <= MAX_GROWTH)
        table->bucket_bits = bucket_bits_for((size_t)((double)table->rows * growth), expected);
    /* The latest row waits, since the next will be linked to it. */
    if (has_enough_buckets(table, expected))
        table->offered = table->rows - 1;
    size_t bytes_to_come = (size_t)((double)table->arena.used * (growth - 1));
    if (may_start_thread && !table->tried_thread && bytes_to_come > HUGE_PAGE) {
        table->tried_thread = true;
        table->indexer = indexer_start(index_rows, table);
    }
    if (!table->indexer)
        return index_rows(table, table->offered);
    indexer_offer(table->indexer, table->offered, &table->arena, bytes_to_come);
    return true;
}

/* Moves the indexed rows, in their order, to as many buckets as `bucket_bits` now says. */
static bool rehash(HashTable *table) {
    Row *row = table->index, *ahead = row;
    HASH_CLEAR(hh, table->index);
    for (size_t i = 0; ahead && i < PREFETCH_WINDOW; i++)
        ahead = ahead->hh.next;
    for (Row *next; row; row = next) {
        next = row->hh.next;
        if (!insert(table, row, (Slice){row->hh.key, row->hh.keylen}, row->hh.hashv))
            return false;
        if (ahead) {
            __builtin_prefetch(bucket_of(table, ahead->hh.hashv));
            ahead = ahead->hh.next;
        }
    }
    return true;
}

bool hash_build(HashTable *table, size_t expected) {
    bool ok = indexer_finish(table->indexer);
    table->indexer = NULL;
    unsigned bits = bucket_bits_for(table->rows, expected);
    if (ok && (!has_enough_buckets(table, expected) || table->bucket_bits > bits + 1)) {
        table->bucket_bits = bits;
        ok = rehash(table);
    }
    return ok && index_rows(table, table->rows);
}

static Rows rows_of(const Row *row) {
    if (!row || !is_stand_in(row))
        return (Rows){row, row};
    Group group = group_of(row);
    return (Rows){group.first, group.last};
}

Rows hash_find(const HashTable *table, Slice key) {
    return rows_of(find(table, key, hash_of(table, key)));
}

/* How many keys ahead each fetch is made. */
enum { BUCKET_AHEAD = 24, FIRST_AHEAD = 16, SECOND_AHEAD = 8 };

static inline void start_key(HashCursor *cursor, size_t index) {
    unsigned hash = cursor->hashes[index % PREFETCH_WINDOW] =
        hash_of(cursor->table, cursor->keys[index]);
    __builtin_prefetch(bucket_of(cursor->table, hash));
}

void hash_cursor_start(HashCursor *cursor, const HashTable *table, const Slice *keys,
                       size_t count) {
    cursor->table = table;
    cursor->keys = keys;
    cursor->count = table->index ? count : 0;
    cursor->at = 0;
    for (size_t i = 0; i < smaller(cursor->count, BUCKET_AHEAD); i++)
        start_key(cursor, i);
    for (size_t i = 0; i < smaller(cursor->count, FIRST_AHEAD); i++)
        fetch_first(table, cursor->hashes[i]);
}

Rows hash_cursor_next(HashCursor *cursor) {
    const HashTable *table = cursor->table;
    size_t at = cursor->at++;
    if (at >= cursor->count)
        return (Rows){0};
    if (at + BUCKET_AHEAD < cursor->count)
        start_key(cursor, at + BUCKET_AHEAD);
    if (at + FIRST_AHEAD < cursor->count)
        fetch_first(table, cursor->hashes[(at + FIRST_AHEAD) % PREFETCH_WINDOW]);
    if (at + SECOND_AHEAD < cursor->count)
        fetch_second(table, cursor->hashes[(at + SECOND_AHEAD) % PREFETCH_WINDOW]);
    return rows_of(find(table, cursor->keys[at], cursor->hashes[at % PREFETCH_WINDOW]));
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

size_t hash_longest_key(const HashTable *table) {
    return table->longest_key;
}

size_t hash_memory(const HashTable *table) {
    size_t buckets = table->index ? sizeof(UT_hash_bucket) << table->bucket_bits : 0;
    return table->arena.used + table->stand_in_arena.used + buckets;
}
