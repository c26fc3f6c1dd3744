#include "pipeline/misses.h"

#include <pthread.h>
#include <unicode/utf8.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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
