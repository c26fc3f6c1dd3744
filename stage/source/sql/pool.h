/* The connections of one query for each key, which threads borrow in the order that they ask.
 *
 * Connections are opened on demand, one at a time. If that fails while others are open, the server
 * may allow no more, so threads share those. If none is open, the database is away, and all who
 * wait for the login fail with it. */
#pragma once

#include "source/sql/prepared_query.h"

typedef struct {
    PreparedQuery query; /* belongs to the borrower, or to the pool while `is_lent` is false */
    bool is_new;         /* opened for this borrower */
    bool is_lent;
    size_t login; /* which of the pool's logins opened it, from 1; 0 if it is closed */
} PoolSlot;

typedef struct {
    const SqlSpec *spec;
    size_t size;
    PoolSlot *slots;

    pthread_mutex_t mutex;      /* guards the rest, and is not held in a call to the driver */
    struct PoolWaiter *waiters; /* a queue */
    size_t open_count, login_count;
    size_t last_suspect; /* the connections of logins up to this one are replaced before use */
    bool is_logging_in;
    double login_started;
    double grows_after; /* after a failed login, the time of the next while others are open */
    size_t outages;     /* how many logins have failed with no connection open */
    bool is_away;       /* the latest login was one of those, and `outage` says why */
    Error outage;
} Pool;

/* What a thread asks of the pool. */
typedef struct {
    const SourceRead *read; /* its `error` gets any failure */
    bool is_patient;        /* waits for a free connection for longer than queryTimeout */
    bool wants_new;         /* takes no connection that was opened before, if one can be opened */
} PoolRequest;

/* Opens no connection yet. False if memory ran out; free the pool either way. */
bool pool_init(Pool *pool, const SqlSpec *spec);
void pool_free(Pool *pool);

/* Gives ASKED_ROWS and a slot whose query is open, or else a failure and NULL. A thread must not
 * borrow while it has a slot. */
Asked pool_borrow(Pool *pool, PoolRequest request, PoolSlot **slot);

/* After a query has timed out: the other connections may hang too, as they do after a failover. */
void pool_note_timeout(Pool *pool);

/* The slot's query may have been closed. */
void pool_return(Pool *pool, PoolSlot *slot);
