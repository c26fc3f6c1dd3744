#include "enrich/miss_report.h"

#include "base/packing.h"
#include "key/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <pthread.h>
#include <unicode/utf8.h>

const char *const hint_names[HINT_COUNT] = {"ignoreCase", "removeDiacriticalMarks", "number"};

static void add_as_numbers(Buffer *out, Slice key) {
    for (;;) {
        const char *joint = memchr(key.data, KEY_SEPARATOR, key.size);
        Slice part = slice_between(key.data, joint ? joint : slice_end(key));
        if (!number_add_key(out, part))
            buffer_add(out, part);
        if (!joint)
            return;
        buffer_add_byte(out, KEY_SEPARATOR);
        key = slice_from(key, part.size + 1);
    }
}

static Slice loosen(Slice key, MissHint hint, Buffer *scratch) {
    scratch->size = 0;
    if (hint == HINT_NUMBER)
        add_as_numbers(scratch, key);
    else
        text_add_normalised(scratch, key, hint == HINT_CASE ? FORM_FOLD_CASE : FORM_NO_MARKS);
    return buffer_slice(scratch);
}

static int compare_hashes(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool miss_hints_build(MissHints *hints, const Table *table) {
    Buffer scratch = {0};
    for (MissHint hint = 0; table_is_exact(table) && hint < HINT_COUNT; hint++) {
        Slice key;
        for (const Row *at = NULL; !scratch.failed && hash_next_key(table->rows, &at, &key);) {
            Slice loose = loosen(key, hint, &scratch);
            if (!slice_equal(loose, key))
                scratch.failed |=
                    !VECTOR_ADD(hints->changed[hint], XXH3_64bits(loose.data, loose.size));
        }
        if (hints->changed[hint].count)
            qsort(hints->changed[hint].items, hints->changed[hint].count, sizeof(uint64_t),
                  compare_hashes);
    }
    bool ok = !scratch.failed;
    buffer_free(&scratch);
    return ok;
}

void miss_hints_free(MissHints *hints) {
    for (MissHint hint = 0; hint < HINT_COUNT; hint++)
        free(hints->changed[hint].items);
    *hints = (MissHints){0};
}

unsigned miss_hints_try(const MissHints *hints, const Table *table, Slice key, Buffer *scratch) {
    unsigned mended = 0;
    for (MissHint hint = 0; key.size && table_is_exact(table) && hint < HINT_COUNT; hint++) {
        Slice loose = loosen(key, hint, scratch);
        uint64_t hash = XXH3_64bits(loose.data, loose.size);
        size_t count = hints->changed[hint].count;
        if (hash_find(table->rows, loose).first ||
            (count &&
             bsearch(&hash, hints->changed[hint].items, count, sizeof hash, compare_hashes)))
            mended |= 1U << hint;
    }
    return mended;
}

enum { COUNTERS = 1024 };

/* The Misra-Gries summary: a key that makes up more than 1/COUNTERS of the misses is never lost. */
struct Misses {
    pthread_mutex_t mutex;
    size_t mended[HINT_COUNT];
    size_t used;
    bool has_counted_down;
    uint64_t hashes[COUNTERS];
    MissedKey keys[COUNTERS];
};

Misses *misses_new(void) {
    Misses *misses = calloc(1, sizeof *misses);
    if (misses)
        misses->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return misses;
}

void misses_free(Misses *misses) {
    free(misses);
}

/* Frees at least one counter. */
static void count_all_down(Misses *misses) {
    size_t least = SIZE_MAX, kept = 0;
    for (size_t i = 0; i < misses->used; i++)
        least = smaller(least, misses->keys[i].count);
    for (size_t i = 0; i < misses->used; i++)
        if (misses->keys[i].count -= least) {
            misses->hashes[kept] = misses->hashes[i];
            misses->keys[kept++] = misses->keys[i];
        }
    misses->used = kept;
    misses->has_counted_down = true;
}

static void count_key(Misses *misses, Slice key, uint64_t hash, size_t count) {
    size_t at = 0;
    while (at < misses->used && misses->hashes[at] != hash)
        at++;
    if (at == COUNTERS) {
        count_all_down(misses);
        at = misses->used;
    }
    MissedKey *counted = &misses->keys[at];
    if (at == misses->used) {
        misses->hashes[misses->used++] = hash;
        memcpy(counted->text, key.data, key.size);
        counted->size = key.size;
        counted->count = 0;
    }
    counted->count += count;
}

void misses_note(Misses *misses, Slice key, unsigned mended) {
    Slice head = slice_head(key, MAX_MISSED_KEY_SIZE);
    while (head.size && head.size < key.size && U8_IS_TRAIL(key.data[head.size]))
        head.size--;
    uint64_t hash = XXH3_64bits(head.data, head.size);
    pthread_mutex_lock(&misses->mutex);
    for (MissHint hint = 0; hint < HINT_COUNT; hint++)
        misses->mended[hint] += mended >> hint & 1;
    count_key(misses, head, hash, 1);
    pthread_mutex_unlock(&misses->mutex);
}

void misses_clear(Misses *misses) {
    memset(misses->mended, 0, sizeof misses->mended);
    misses->used = 0;
    misses->has_counted_down = false;
}

void misses_pack(const Misses *misses, Buffer *out) {
    for (MissHint hint = 0; hint < HINT_COUNT; hint++)
        pack_count(out, misses->mended[hint]);
    pack_count(out, misses->has_counted_down);
    pack_count(out, misses->used);
    for (const MissedKey *key = misses->keys; key < misses->keys + misses->used; key++) {
        pack_text(out, (Slice){key->text, key->size});
        pack_count(out, key->count);
    }
}

void misses_merge(Misses *misses, Slice *packed) {
    pthread_mutex_lock(&misses->mutex);
    for (MissHint hint = 0; hint < HINT_COUNT; hint++)
        misses->mended[hint] += unpack_count(packed);
    misses->has_counted_down |= unpack_count(packed) != 0;
    for (size_t left = unpack_count(packed); left; left--) {
        Slice key = unpack_text(packed);
        count_key(misses, key, XXH3_64bits(key.data, key.size), unpack_count(packed));
    }
    pthread_mutex_unlock(&misses->mutex);
}

/* Ties go by the key, so that the order does not depend on which thread came first. */
static bool ranks_above(const MissedKey *a, const MissedKey *b) {
    if (a->count != b->count)
        return a->count > b->count;
    return slice_compare((Slice){a->text, a->size}, (Slice){b->text, b->size}) < 0;
}

static void add_if_frequent(MissSummary *summary, const MissedKey *key) {
    size_t at = summary->key_count;
    summary->key_count = smaller(at + 1, MAX_FREQUENT_KEYS);
    for (; at && ranks_above(key, &summary->keys[at - 1]); at--)
        if (at < MAX_FREQUENT_KEYS)
            summary->keys[at] = summary->keys[at - 1];
    if (at < MAX_FREQUENT_KEYS)
        summary->keys[at] = *key;
}

void misses_summarise(Misses *misses, MissSummary *summary) {
    summary->key_count = 0;
    pthread_mutex_lock(&misses->mutex);
    memcpy(summary->mended, misses->mended, sizeof summary->mended);
    summary->is_exact = !misses->has_counted_down;
    for (size_t i = 0; i < misses->used; i++)
        add_if_frequent(summary, &misses->keys[i]);
    pthread_mutex_unlock(&misses->mutex);
}
