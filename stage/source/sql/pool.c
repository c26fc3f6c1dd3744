#include "source/sql/pool.h"

#include "base/clock.h"
#include "config/sql_text.h"

#include <math.h>

enum {
    DEFAULT_SIZE = 8,
    REGROW_SECONDS = 1,
    /* While the database is away, a login that has lasted this long is not waited for. */
    LOGIN_WAIT_SECONDS = 1
};

typedef struct PoolWaiter {
    struct PoolWaiter *next;
    pthread_cond_t woken;
    size_t outages;     /* the pool's, when the thread asked */
    size_t first_login; /* the earliest whose connection it takes */
    double deadline;
} PoolWaiter;

static size_t size_for(const SqlSpec *spec) {
    Driver driver = connection_string_driver(spec);
    bool only_reads = sql_only_reads(slice_of(spec->query.text),
                                     driver == DRIVER_SQLITE ? SYNTAX_SQLITE : SYNTAX_COMMON);
    /* SQLite has one writer at a time. Readers of one process that overlap never let go of their
     * lock, which keeps out any writer, unless the file is in WAL mode. */
    if (driver == DRIVER_SQLITE)
        return only_reads && spec->max_connections.given ? spec->max_connections.value : 1;
    if (spec->max_connections.given)
        return spec->max_connections.value;
    /* Writes may depend on each other, and an unknown driver may not be safe for threads. */
    return only_reads && driver != DRIVER_OTHER ? DEFAULT_SIZE : 1;
}

bool pool_init(Pool *pool, const SqlSpec *spec) {
    *pool = (Pool){.spec = spec, .size = size_for(spec), .mutex = PTHREAD_MUTEX_INITIALIZER};
    pool->slots = calloc(pool->size, sizeof *pool->slots);
    return pool->slots != NULL;
}

void pool_free(Pool *pool) {
    for (size_t i = 0; pool->slots && i < pool->size; i++)
        prepared_query_close(&pool->slots[i].query);
    free(pool->slots);
}

/* The functions from here to pool_borrow are called with the mutex. */

static void wake_first(Pool *pool) {
    if (pool->waiters)
        pthread_cond_signal(&pool->waiters->woken);
}

static void wake_all(Pool *pool) {
    for (PoolWaiter *waiter = pool->waiters; waiter; waiter = waiter->next)
        pthread_cond_signal(&waiter->woken);
}

/* The link in the queue that points to `waiter`; with NULL, the last link. */
static PoolWaiter **link_to(Pool *pool, const PoolWaiter *waiter) {
    PoolWaiter **link = &pool->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static bool is_usable(const Pool *pool, const PoolSlot *slot, const PoolWaiter *waiter) {
    return slot->login >= waiter->first_login && slot->login > pool->last_suspect;
}

/* A free slot that the waiter can use, or else one in which it may log in now; or NULL. */
static PoolSlot *choose_slot(Pool *pool, const PoolWaiter *waiter, double now) {
    PoolSlot *unusable = NULL;
    for (PoolSlot *slot = pool->slots; slot < pool->slots + pool->size; slot++) {
        if (!slot->is_lent && is_usable(pool, slot, waiter))
            return slot;
        if (!slot->is_lent && (!unusable || slot->login > unusable->login))
            unusable = slot;
    }
    if (!unusable || pool->is_logging_in)
        return NULL;
    return unusable->login || pool->open_count == 0 || now >= pool->grows_after ? unusable : NULL;
}

/* When the threads that wait for a login give up. */
static double login_wait_deadline(const Pool *pool) {
    return pool->is_away && pool->is_logging_in ? pool->login_started + LOGIN_WAIT_SECONDS
                                                : HUGE_VAL;
}

/* `waiter` is in the queue. NULL on failure. */
static PoolSlot *await_slot(Pool *pool, PoolWaiter *waiter, Error *error) {
    for (;;) {
        double now = clock_seconds(), until = login_wait_deadline(pool);
        if ((pool->is_away && pool->outages != waiter->outages) || now >= until) {
            *error = pool->outage;
            return NULL;
        }
        PoolSlot *slot = pool->waiters == waiter ? choose_slot(pool, waiter, now) : NULL;
        if (slot)
            return slot;
        if (now >= waiter->deadline)
            break;
        until = until < waiter->deadline ? until : waiter->deadline;
        if (now < pool->grows_after && pool->grows_after < until)
            until = pool->grows_after;
        condition_wait_until(&waiter->woken, &pool->mutex, until);
    }
    error_set(error, XMLENRICH_ERROR_TABLE, pool->spec->query.place,
              "no connection to the database became free within the queryTimeout of %zu s; raise "
              "that, or maxConnections",
              connection_query_seconds(pool->spec));
    return NULL;
}

static void note_closed(Pool *pool, PoolSlot *slot) {
    pool->open_count -= slot->login != 0;
    slot->login = 0;
}

/* Lets go of the mutex meanwhile. */
static Asked log_in(Pool *pool, PoolSlot *slot, const SourceRead *read) {
    note_closed(pool, slot);
    size_t login = ++pool->login_count;
    pool->is_logging_in = true;
    pool->login_started = clock_seconds();
    if (pool->is_away)
        wake_all(pool);
    pthread_mutex_unlock(&pool->mutex);
    prepared_query_close(&slot->query);
    Asked asked = prepared_query_open(&slot->query, read);
    pthread_mutex_lock(&pool->mutex);
    pool->is_logging_in = false;
    pool->is_away = asked_is_away(asked) && pool->open_count == 0;
    pool->grows_after = asked_is_away(asked) ? clock_seconds() + REGROW_SECONDS : 0;
    if (asked_is_answer(asked)) {
        slot->login = login;
        pool->open_count++;
    }
    if (pool->is_away) {
        pool->outages++;
        pool->outage = *read->error;
    }
    /* Those who want a new connection would otherwise each wait for a login to fail. */
    for (PoolWaiter *waiter = pool->waiters; waiter && asked_is_away(asked);
         waiter = waiter->next) {
        waiter->first_login = 1;
        pthread_cond_signal(&waiter->woken);
    }
    return asked;
}

/* `*again` is set if a login failed, but there are other connections to wait for. */
static Asked take_slot(Pool *pool, PoolWaiter *waiter, const SourceRead *read, PoolSlot **taken,
                       bool *again) {
    PoolSlot *slot = await_slot(pool, waiter, read->error);
    *link_to(pool, waiter) = waiter->next;
    *again = false;
    if (!slot)
        return ASKED_AWAY;
    slot->is_lent = true;
    slot->is_new = !is_usable(pool, slot, waiter);
    if (slot->is_new)
        wake_first(pool);
    Asked asked = slot->is_new ? log_in(pool, slot, read) : ASKED_ROWS;
    slot->is_lent = asked_is_answer(asked);
    *taken = slot->is_lent ? slot : NULL;
    *again = asked_is_away(asked) && !pool->is_away && clock_seconds() < waiter->deadline;
    return asked;
}

Asked pool_borrow(Pool *pool, PoolRequest request, PoolSlot **slot) {
    size_t seconds = request.is_patient ? 0 : connection_query_seconds(pool->spec);
    PoolWaiter waiter = {.woken = PTHREAD_COND_INITIALIZER,
                         .deadline = seconds ? clock_seconds() + (double)seconds : HUGE_VAL};
    *slot = NULL;
    pthread_mutex_lock(&pool->mutex);
    waiter.outages = pool->outages;
    waiter.first_login = request.wants_new ? pool->login_count + 1 : 1;
    *link_to(pool, NULL) = &waiter;
    bool again;
    Asked asked = take_slot(pool, &waiter, request.read, slot, &again);
    while (again) {
        waiter.first_login = 1;
        waiter.next = pool->waiters;
        pool->waiters = &waiter;
        asked = take_slot(pool, &waiter, request.read, slot, &again);
    }
    wake_first(pool);
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_destroy(&waiter.woken);
    return asked;
}

void pool_note_timeout(Pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->last_suspect = pool->login_count;
    pthread_mutex_unlock(&pool->mutex);
}

void pool_return(Pool *pool, PoolSlot *slot) {
    pthread_mutex_lock(&pool->mutex);
    if (!slot->query.prepared)
        note_closed(pool, slot);
    slot->is_lent = false;
    wake_first(pool);
    pthread_mutex_unlock(&pool->mutex);
}
