/* The kind of table that asks the database about each key, and caches the latest answers. */
#include "base/clock.h"
#include "source/sql/pool.h"
#include "source/sql/probe.h"
#include "table/index/answer_cache.h"
#include "table/index/asker.h"

typedef struct {
    SourceRead read; /* with no sink and no error */
    AnswerCache cache;
    Pool pool;
    Asker **askers; /* for each of the pool's slots: NULL, or one that its borrower uses */
    Probe probe;
} PerKeyQuery;

/* What one thread has while it works on a few keys. */
typedef struct {
    PerKeyQuery *per_key;
    LookupResult *result;
    PoolSlot *slot; /* NULL if it has no connection */
    Asker *asker;   /* the slot's */
} Turn;

static void release(void *index) {
    PerKeyQuery *per_key = index;
    for (size_t i = 0; per_key->askers && i < per_key->pool.size; i++)
        asker_free(per_key->askers[i]);
    free(per_key->askers);
    answer_cache_free(&per_key->cache);
    pool_free(&per_key->pool);
    probe_free(&per_key->probe);
    free(per_key);
}

void *per_key_sql_open(const Table *table, const Limits *limits, const Warnings *warnings,
                       Error *error) {
    const SourceSpec *source = &table->lookup->source;
    PerKeyQuery *per_key = calloc(1, sizeof *per_key);
    if (per_key) {
        per_key->read = (SourceRead){.spec = source, .limits = limits, .warnings = warnings};
        probe_init(&per_key->probe, &source->sql);
        if (answer_cache_init(&per_key->cache, &source->sql) &&
            pool_init(&per_key->pool, &source->sql) &&
            (per_key->askers = calloc(per_key->pool.size, sizeof(Asker *))))
            return per_key;
        release(per_key);
    }
    FAIL_MEMORY(error);
    return NULL;
}

bool per_key_sql_check(const Table *table, Error *error) {
    return probe_check(&((PerKeyQuery *)table->index)->probe, error);
}

static void return_connection(Turn *turn) {
    if (!turn->slot)
        return;
    prepared_query_end_reads(&turn->slot->query);
    if (turn->asker)
        asker_trim(turn->asker);
    pool_return(&turn->per_key->pool, turn->slot);
    turn->slot = NULL;
    turn->asker = NULL;
}

static Asked borrow_connection(Turn *turn, bool wants_new, Error *error) {
    PerKeyQuery *per_key = turn->per_key;
    SourceRead read = per_key->read;
    read.error = error;
    PoolRequest request = {&read, turn->result->is_patient, wants_new};
    Asked asked = pool_borrow(&per_key->pool, request, &turn->slot);
    while (turn->slot && !turn->slot->is_new && prepared_query_is_outdated(&turn->slot->query)) {
        prepared_query_close(&turn->slot->query);
        return_connection(turn);
        asked = pool_borrow(&per_key->pool, request, &turn->slot);
    }
    if (!turn->slot)
        return asked;
    Asker **asker = &per_key->askers[turn->slot - per_key->pool.slots];
    if (!*asker)
        *asker = asker_new(turn->result->table, &read);
    turn->asker = *asker;
    return *asker ? ASKED_ROWS : ASKED_FAILED;
}

static Asked ask_once(Turn *turn, Slice key, bool more_follow, Error *error) {
    if (more_follow)
        prepared_query_begin_reads(&turn->slot->query);
    turn->slot->is_new = false;
    return asker_ask(turn->asker, &turn->slot->query, key, error);
}

/* A connection that has been idle may have been dropped, so a failure on one gets a second try. */
static Asked ask(Turn *turn, Slice key, bool more_follow, Error *error) {
    Asked asked = turn->slot ? ASKED_ROWS : borrow_connection(turn, false, error);
    if (!asked_is_answer(asked))
        return asked;
    bool was_idle = !turn->slot->is_new;
    asked = ask_once(turn, key, more_follow, error);
    if (asked_is_answer(asked) || asked == ASKED_TIMED_OUT || !was_idle)
        return asked;
    return_connection(turn);
    asked = borrow_connection(turn, true, error);
    return asked_is_answer(asked) ? ask_once(turn, key, false, error) : asked;
}

/* Appends the key's rows to `ahead->bytes`, or sets `ahead->error`. False if it does neither, since
 * that would mean waiting for another thread while it has a connection. */
static bool answer(Turn *turn, Slice key, bool more_follow) {
    AnswerCache *cache = &turn->per_key->cache;
    LookAhead *ahead = &turn->result->ahead;
    Claim claim;
    CacheOutcome outcome = answer_cache_find(cache, key, !turn->slot, &claim, ahead);
    if (outcome != CACHE_CLAIMED)
        return outcome == CACHE_ANSWERED;
    Error failure;
    Asked asked = ask(turn, key, more_follow, &failure);
    Slice rows = asked_is_answer(asked) ? buffer_slice(&turn->asker->rows) : SLICE("");
    if (!asked_is_answer(asked))
        ahead->error = failure;
    ahead->database_was_away = asked_is_away(asked);
    buffer_add(&ahead->bytes, rows);
    answer_cache_settle(cache, &claim, rows, ahead);
    return true;
}

/* Notes where each key's rows end in `ahead->bytes`. The connection, and a transaction that keys
 * share, are given up before this returns, and so never held while a run waits for input or
 * output. */
static size_t look_ahead(LookupResult *result, const Slice *keys, size_t count) {
    enum { MAX_BYTES = 64 << 10 };
    const double max_seconds = 0.01;
    Turn turn = {.per_key = result->table->index, .result = result};
    LookAhead *ahead = &result->ahead;
    buffer_clear(&ahead->bytes);
    ahead->error.code = XMLENRICH_OK;
    ahead->database_was_away = false;
    double deadline = 0;
    size_t done = 0;
    while (keys[done].size == 0 || answer(&turn, keys[done], done + 1 < count)) {
        ahead->numbers[done++] = ahead->bytes.size;
        if (done == count || !turn.slot || !turn.slot->query.is_reading ||
            ahead->error.code != XMLENRICH_OK || ahead->bytes.size >= MAX_BYTES)
            break;
        if (done == 1)
            deadline = clock_seconds() + max_seconds;
        else if (clock_seconds() >= deadline)
            break;
    }
    return_connection(&turn);
    return done;
}

static void give_rows(LookupResult *result, Slice rows) {
    while (rows.size) {
        Slice row = field_at(rows.data);
        lookup_result_add_packed(result, row);
        rows = slice_between(slice_end(row), slice_end(rows));
    }
}

static void find(const Table *table, Slice key, LookupResult *result) {
    (void)table, (void)key;
    const LookAhead *ahead = &result->ahead;
    size_t place = lookup_result_look_ahead(result, look_ahead);
    size_t start = place ? ahead->numbers[place - 1] : 0;
    if (ahead->bytes.failed)
        result->failed = true;
    else if (ahead->error.code != XMLENRICH_OK && result->next == ahead->end)
        result->error = ahead->error;
    else
        give_rows(result, buffer_part(&ahead->bytes, start, ahead->numbers[place] - start));
}

const IndexType per_key_sql_index = {.find = find, .release = release};
