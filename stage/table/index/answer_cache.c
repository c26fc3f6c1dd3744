#define HASH_NONFATAL_OOM 1
/* Keys come from documents, and anyone can make uthash's own function collide. */
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_of_key(cache->hasher, (Slice){key, size}))
#include "table/index/answer_cache.h"

#include "base/clock.h"

/* Left to itself, uthash lets about five entries share a bucket. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS (1U << cache->bucket_bits)
#define HASH_INITIAL_NUM_BUCKETS_LOG2 (cache->bucket_bits)

enum {
    MAX_FIRST_BUCKET_BITS = 15,
    MAX_ANSWER_BYTES = 16 << 20,
    /* A cache may take the larger of these two amounts. */
    CACHE_BYTES = 64 << 20,
    CACHE_BYTES_PER_KEY = 1 << 10
};

/* uthash lists entries in the order added, and each use adds an entry again, so the first is the
 * least recently used. */
typedef struct CachedAnswer {
    UT_hash_handle hh;
    double expires;
    size_t size; /* of the answer, which follows the key */
    char bytes[];
} CachedAnswer;

typedef struct Follower {
    struct Follower *next;
    pthread_cond_t woken;
    LookAhead *ahead;
    bool is_done, is_answered;
} Follower;

static bool is_on(const AnswerCache *cache) {
    return cache->spec->max_cached.value && cache->spec->cache_seconds.value > 0;
}

bool answer_cache_init(AnswerCache *cache, const SqlSpec *spec) {
    size_t keys = smaller(spec->max_cached.value, SIZE_MAX / 2 / CACHE_BYTES_PER_KEY);
    *cache = (AnswerCache){.spec = spec,
                           .max_bytes = larger(CACHE_BYTES, keys * CACHE_BYTES_PER_KEY),
                           .hasher = hash_new(0),
                           .bucket_bits = 1,
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    while (cache->bucket_bits < MAX_FIRST_BUCKET_BITS && (size_t)1 << cache->bucket_bits < keys)
        cache->bucket_bits++;
    return cache->hasher != NULL;
}

void answer_cache_free(AnswerCache *cache) {
    CachedAnswer *cached = cache->answers;
    HASH_CLEAR(hh, cache->answers);
    for (CachedAnswer *next; cached; cached = next) {
        next = cached->hh.next;
        free(cached);
    }
    hash_free(cache->hasher);
}

static size_t memory_of(const CachedAnswer *cached, size_t key_size) {
    return sizeof *cached + key_size + cached->size;
}

static void take_out(AnswerCache *cache, CachedAnswer *cached) {
    cache->bytes -= memory_of(cached, cached->hh.keylen);
    HASH_DELETE(hh, cache->answers, cached);
}

/* Frees `cached` if there is no memory to index it: the key is then only asked for again. */
static void append(AnswerCache *cache, CachedAnswer *cached, size_t key_size) {
    HASH_ADD_KEYPTR(hh, cache->answers, cached->bytes, (unsigned)key_size, cached);
    if (cached->hh.tbl)
        cache->bytes += memory_of(cached, key_size);
    else
        free(cached);
}

/* Returns the key's entry, which is then no longer in the cache; or NULL. */
static CachedAnswer *take_by_key(AnswerCache *cache, Slice key) {
    CachedAnswer *cached = NULL;
    if (key.size <= MAX_ANSWER_BYTES)
        HASH_FIND(hh, cache->answers, key.data, (unsigned)key.size, cached);
    if (cached)
        take_out(cache, cached);
    return cached;
}

static bool recall(AnswerCache *cache, Slice key, Buffer *out) {
    CachedAnswer *cached = take_by_key(cache, key);
    if (!cached || clock_seconds() >= cached->expires) {
        free(cached);
        return false;
    }
    buffer_add(out, (Slice){cached->bytes + key.size, cached->size});
    append(cache, cached, key.size);
    return true;
}

/* NULL if the answer is too large, or if memory ran out. */
static CachedAnswer *make_entry(const AnswerCache *cache, Slice key, Slice answer) {
    size_t size = key.size + answer.size;
    CachedAnswer *cached = size <= MAX_ANSWER_BYTES ? malloc(sizeof *cached + size) : NULL;
    if (!cached)
        return NULL;
    cached->expires = clock_seconds() + cache->spec->cache_seconds.value;
    cached->size = answer.size;
    memcpy(mempcpy(cached->bytes, key.data, key.size), answer.data, answer.size);
    return cached;
}

static void store(AnswerCache *cache, CachedAnswer *cached, Slice key) {
    free(take_by_key(cache, key));
    size_t room = cache->max_bytes - memory_of(cached, key.size);
    while (cache->answers &&
           (HASH_COUNT(cache->answers) >= cache->spec->max_cached.value || cache->bytes > room)) {
        CachedAnswer *oldest = cache->answers;
        free(take_by_key(cache, (Slice){oldest->bytes, oldest->hh.keylen}));
    }
    append(cache, cached, key.size);
}

/* The link that points to the key's claim, or else the last link. */
static Claim **link_to(AnswerCache *cache, Slice key) {
    Claim **link = &cache->claims;
    while (*link && !slice_equal((*link)->key, key))
        link = &(*link)->next;
    return link;
}

/* False if the claim's owner had no answer to share. */
static bool follow(AnswerCache *cache, Claim *claim, LookAhead *ahead) {
    Follower follower = {claim->followers, PTHREAD_COND_INITIALIZER, .ahead = ahead};
    claim->followers = &follower;
    while (!follower.is_done)
        pthread_cond_wait(&follower.woken, &cache->mutex);
    pthread_cond_destroy(&follower.woken);
    return follower.is_answered;
}

static CacheOutcome claim_or_follow(AnswerCache *cache, bool may_wait, Claim *claim,
                                    LookAhead *ahead) {
    Claim **link = link_to(cache, claim->key);
    if (!*link) {
        claim->is_listed = true;
        *link = claim;
        return CACHE_CLAIMED;
    }
    if (!may_wait)
        return CACHE_BUSY;
    /* With nothing to share, the followers all ask at once, and not one after another. */
    return follow(cache, *link, ahead) ? CACHE_ANSWERED : CACHE_CLAIMED;
}

CacheOutcome answer_cache_find(AnswerCache *cache, Slice key, bool may_wait, Claim *claim,
                               LookAhead *ahead) {
    *claim = (Claim){.key = key};
    if (!is_on(cache))
        return CACHE_CLAIMED;
    pthread_mutex_lock(&cache->mutex);
    CacheOutcome outcome = recall(cache, key, &ahead->bytes)
                               ? CACHE_ANSWERED
                               : claim_or_follow(cache, may_wait, claim, ahead);
    pthread_mutex_unlock(&cache->mutex);
    return outcome;
}

void answer_cache_settle(AnswerCache *cache, Claim *claim, Slice answer, const LookAhead *ahead) {
    if (!is_on(cache))
        return;
    bool is_kept =
        ahead->error.code == XMLENRICH_OK && (answer.size || cache->spec->store_misses.value);
    CachedAnswer *cached = is_kept ? make_entry(cache, claim->key, answer) : NULL;
    pthread_mutex_lock(&cache->mutex);
    if (cached)
        store(cache, cached, claim->key);
    if (claim->is_listed)
        *link_to(cache, claim->key) = claim->next;
    for (Follower *follower = claim->followers; follower; follower = follower->next) {
        if (is_kept)
            buffer_add(&follower->ahead->bytes, answer);
        if (ahead->database_was_away)
            follower->ahead->error = ahead->error;
        follower->ahead->database_was_away = ahead->database_was_away;
        follower->is_answered = is_kept || ahead->database_was_away;
        follower->is_done = true;
        pthread_cond_signal(&follower->woken);
    }
    pthread_mutex_unlock(&cache->mutex);
}
