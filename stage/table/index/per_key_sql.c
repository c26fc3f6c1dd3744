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
} KeyBatch;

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

static void return_connection(KeyBatch *batch) {
    if (!batch->slot)
        return;
    prepared_query_end_reads(&batch->slot->query);
    if (batch->asker)
        asker_trim(batch->asker);
    pool_return(&batch->per_key->pool, batch->slot);
    batch->slot = NULL;
    batch->asker = NULL;
}

static Asked borrow_connection(KeyBatch *batch, bool wants_new, Error *error) {
    PerKeyQuery *per_key = batch->per_key;
    SourceRead read = per_key->read;
    read.error = error;
    PoolRequest request = {&read, batch->result->is_patient, wants_new};
    Asked asked = pool_borrow(&per_key->pool, request, &batch->slot);
    while (batch->slot && !batch->slot->is_new && prepared_query_is_outdated(&batch->slot->query)) {
        prepared_query_close(&batch->slot->query);
        return_connection(batch);
        asked = pool_borrow(&per_key->pool, request, &batch->slot);
    }
    if (!batch->slot)
        return asked;
    Asker **asker = &per_key->askers[batch->slot - per_key->pool.slots];
    if (!*asker)
        *asker = asker_new(batch->result->table, &read);
    batch->asker = *asker;
    return *asker ? ASKED_ROWS : ASKED_FAILED;
}

static Asked ask_once(KeyBatch *batch, Slice key, bool more_follow, Error *error) {
    if (more_follow)
        prepared_query_begin_reads(&batch->slot->query);
    batch->slot->is_new = false;
    Asked asked = asker_ask(batch->asker, &batch->slot->query, key, error);
    if (asked == ASKED_TIMED_OUT)
        pool_note_timeout(&batch->per_key->pool);
    return asked;
}

/* A connection that has been idle may have been dropped, so a failure on one gets a second try. */
static Asked ask(KeyBatch *batch, Slice key, bool more_follow, Error *error) {
    Asked asked = batch->slot ? ASKED_ROWS : borrow_connection(batch, false, error);
    if (!asked_is_answer(asked))
        return asked;
    bool was_idle = !batch->slot->is_new;
    asked = ask_once(batch, key, more_follow, error);
    if (asked_is_answer(asked) || asked == ASKED_TIMED_OUT || !was_idle)
        return asked;
    return_connection(batch);
    asked = borrow_connection(batch, true, error);
    return asked_is_answer(asked) ? ask_once(batch, key, false, error) : asked;
}

/* Appends the key's rows to `ahead->bytes`, or sets `ahead->error`. False if it does neither, since
 * that would mean waiting for another thread while it has a connection. */
static bool answer(KeyBatch *batch, Slice key, bool more_follow) {
    AnswerCache *cache = &batch->per_key->cache;
    LookAhead *ahead = &batch->result->ahead;
    Claim claim;
    CacheOutcome outcome = answer_cache_find(cache, key, !batch->slot, &claim, ahead);
    if (outcome != CACHE_CLAIMED)
        return outcome == CACHE_ANSWERED;
    Error failure;
    Asked asked = ask(batch, key, more_follow, &failure);
    Slice rows = asked_is_answer(asked) ? buffer_slice(&batch->asker->rows) : SLICE("");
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
    KeyBatch batch = {.per_key = result->table->index, .result = result};
    LookAhead *ahead = &result->ahead;
    buffer_clear(&ahead->bytes);
    ahead->error.code = XMLENRICH_OK;
    ahead->database_was_away = false;
    double deadline = 0;
    size_t done = 0;
    while (keys[done].size == 0 || answer(&batch, keys[done], done + 1 < count)) {
        ahead->numbers[done++] = ahead->bytes.size;
        if (done == count || !batch.slot || !batch.slot->query.is_reading ||
            ahead->error.code != XMLENRICH_OK || ahead->bytes.size >= MAX_BYTES)
            break;
        if (done == 1)
            deadline = clock_seconds() + max_seconds;
        else if (clock_seconds() >= deadline)
            break;
    }
    return_connection(&batch);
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
