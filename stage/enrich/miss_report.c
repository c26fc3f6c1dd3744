#include "enrich/miss_report.h"

#include "key/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <pthread.h>
#include <unicode/utf8.h>

const char *const mend_names[MEND_COUNT] = {"ignoreCase", "removeDiacriticalMarks", "number"};

static void add_as_numbers(Buffer *out, Slice key) {
    for (;;) {
        const char *joint = memchr(key.data, KEY_JOINT, key.size);
        Slice part = slice_between(key.data, joint ? joint : slice_end(key));
        if (!number_add_key(out, part))
            buffer_add(out, part);
        if (!joint)
            return;
        buffer_add_byte(out, KEY_JOINT);
        key = slice_from(key, part.size + 1);
    }
}

static Slice loosen(Slice key, Mend mend, Buffer *scratch) {
    scratch->size = 0;
    if (mend == MEND_NUMBER)
        add_as_numbers(scratch, key);
    else
        text_add_normalised(scratch, key, mend == MEND_CASE ? FORM_FOLD_CASE : FORM_NO_MARKS);
    return buffer_slice(scratch);
}

static int compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool mender_build(Mender *mender, const Table *table) {
    Buffer scratch = {0};
    for (Mend mend = 0; !table->kind && mend < MEND_COUNT; mend++) {
        Slice key;
        for (const Row *at = NULL; !scratch.failed && hash_next_key(table->rows, &at, &key);) {
            Slice loose = loosen(key, mend, &scratch);
            if (!slice_equal(loose, key))
                scratch.failed |=
                    !VECTOR_ADD(mender->changed[mend], XXH3_64bits(loose.data, loose.size));
        }
        if (mender->changed[mend].count)
            qsort(mender->changed[mend].items, mender->changed[mend].count, sizeof(uint64_t),
                  compare);
    }
    bool ok = !scratch.failed;
    buffer_free(&scratch);
    return ok;
}

void mender_free(Mender *mender) {
    for (Mend mend = 0; mend < MEND_COUNT; mend++)
        free(mender->changed[mend].items);
    *mender = (Mender){0};
}

unsigned mender_try(const Mender *mender, const Table *table, Slice key, Buffer *scratch) {
    unsigned mended = 0;
    for (Mend mend = 0; key.size && !table->kind && mend < MEND_COUNT; mend++) {
        Slice loose = loosen(key, mend, scratch);
        uint64_t hash = XXH3_64bits(loose.data, loose.size);
        size_t count = mender->changed[mend].count;
        if (hash_find(table->rows, loose).first ||
            (count && bsearch(&hash, mender->changed[mend].items, count, sizeof hash, compare)))
            mended |= 1U << mend;
    }
    return mended;
}

#define XXH_INLINE_ALL

enum { COUNTERS = 1024 };

/* The Misra-Gries summary: a key that makes up more than 1/COUNTERS of the misses is never lost. */
struct Misses {
    pthread_mutex_t mutex;
    size_t mended[MEND_COUNT];
    size_t used;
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

static void count_all_down(Misses *misses) {
    size_t kept = 0;
    for (size_t i = 0; i < misses->used; i++)
        if (--misses->keys[i].count) {
            misses->hashes[kept] = misses->hashes[i];
            misses->keys[kept++] = misses->keys[i];
        }
    misses->used = kept;
}

static void count_key(Misses *misses, Slice key, uint64_t hash) {
    size_t at = 0;
    while (at < misses->used && misses->hashes[at] != hash)
        at++;
    if (at == COUNTERS) {
        count_all_down(misses);
        return;
    }
    MissedKey *counted = &misses->keys[at];
    if (at == misses->used) {
        misses->hashes[misses->used++] = hash;
        memcpy(counted->text, key.data, key.size);
        counted->size = key.size;
        counted->count = 0;
    }
    counted->count++;
}

void misses_note(Misses *misses, Slice key, unsigned mended) {
    Slice head = slice_head(key, LONGEST_MISSED_KEY);
    while (head.size && head.size < key.size && U8_IS_TRAIL(key.data[head.size]))
        head.size--;
    uint64_t hash = XXH3_64bits(head.data, head.size);
    pthread_mutex_lock(&misses->mutex);
    for (Mend mend = 0; mend < MEND_COUNT; mend++)
        misses->mended[mend] += mended >> mend & 1;
    count_key(misses, head, hash);
    pthread_mutex_unlock(&misses->mutex);
}

/* Ties go by the key, so that the order does not depend on which thread came first. */
static bool ranks_above(const MissedKey *a, const MissedKey *b) {
    if (a->count != b->count)
        return a->count > b->count;
    return slice_compare((Slice){a->text, a->size}, (Slice){b->text, b->size}) < 0;
}

static void offer(MissSummary *summary, const MissedKey *key) {
    size_t at = summary->key_count;
    summary->key_count = smaller(at + 1, MOST_FREQUENT);
    for (; at && ranks_above(key, &summary->keys[at - 1]); at--)
        if (at < MOST_FREQUENT)
            summary->keys[at] = summary->keys[at - 1];
    if (at < MOST_FREQUENT)
        summary->keys[at] = *key;
}

void misses_summarise(Misses *misses, MissSummary *summary) {
    summary->key_count = 0;
    pthread_mutex_lock(&misses->mutex);
    memcpy(summary->mended, misses->mended, sizeof summary->mended);
    for (size_t i = 0; i < misses->used; i++)
        offer(summary, &misses->keys[i]);
    pthread_mutex_unlock(&misses->mutex);
}
