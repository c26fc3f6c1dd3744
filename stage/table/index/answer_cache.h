/* A database's latest answers, for any number of threads. An answer is any bytes, and a miss is
 * none. Of the threads that want one key at once, only the first asks the database. */
#pragma once

#include "table/index.h"

#include <pthread.h>

typedef struct {
    const SqlSpec *spec;
    size_t max_bytes;
    HashTable *hasher; /* has no rows, but a secret seed */
    unsigned bucket_bits;

    pthread_mutex_t mutex; /* guards the rest, and is never held for long */
    struct CachedAnswer *answers;
    size_t bytes;
    struct Claim *claims; /* a list */
} AnswerCache;

/* Tells other threads that a key is being asked for. It must not move until it is settled. */
typedef struct Claim {
    Slice key;
    bool is_listed;
    struct Claim *next;
    struct Follower *followers; /* a list of the threads that wait for the answer */
} Claim;

typedef enum {
    CACHE_ANSWERED, /* the answer was appended to `ahead->bytes`, or `ahead` has the failure */
    CACHE_CLAIMED,  /* the caller must ask the database, and then call answer_cache_settle */
    CACHE_BUSY      /* another thread is asking, and `may_wait` was false */
} CacheOutcome;

/* False if memory ran out; free the cache either way. */
bool answer_cache_init(AnswerCache *cache, const SqlSpec *spec);
void answer_cache_free(AnswerCache *cache);

/* A thread that has a connection must not wait, since the one that is asking may need it. */
CacheOutcome answer_cache_find(AnswerCache *cache, Slice key, bool may_wait, Claim *claim,
                               LookAhead *ahead);

/* Stores `answer`, unless `ahead` has a failure, and wakes the threads that wait for it. */
void answer_cache_settle(AnswerCache *cache, Claim *claim, Slice answer, const LookAhead *ahead);
