#define HASH_NONFATAL_OOM 1
/* Keys come from documents, and anyone can make uthash's own function collide. */
#define HASH_FUNCTION(key, size, hash)                                                             \
    ((hash) = hash_of_key(asker->builder.rows, (Slice){key, size}))
#include "table/index/per_key_sql.h"

#include "source/sql/prepared_query.h"
#include "table/load.h"

#include <pthread.h>

/* uthash keeps these in the order they were added, which is made the order of their last use. */
typedef struct {
    UT_hash_handle hh;
    size_t size; /* of the rows, which follow the key */
    char bytes[];
} Cached;

typedef struct {
    pthread_mutex_t mutex; /* guards all, so threads that want one key ask for it once */
    Session session;
    Load load;
    Table columns; /* the builder's own */
    Builder builder;
    Buffer rows, row, texts;
    VECTOR(SqlKey) values;
    Cached *cache;
} Asker;

static void forget(Asker *asker, Cached *cached) {
    HASH_DELETE(hh, asker->cache, cached);
    free(cached);
}

static void release(void *index) {
    Asker *asker = index;
    if (!asker)
        return;
    Cached *cached = asker->cache;
    HASH_CLEAR(hh, asker->cache);
    for (Cached *next; cached; cached = next) {
        next = cached->hh.next;
        free(cached);
    }
    session_close(&asker->session);
    hash_free(asker->builder.rows);
    builder_free(&asker->builder);
    free(asker->columns.columns.items);
    free(asker->values.items);
    buffer_free(&asker->rows);
    buffer_free(&asker->row);
    buffer_free(&asker->texts);
    free(asker);
}

static bool take_header(void *context, const Header *header) {
    const Asker *asker = context;
    const Header *first = asker->columns.header;
    bool same = header->count == first->count;
    for (size_t i = 0; same && i < header->count; i++)
        same = slice_equal(header->labels[i], first->labels[i]);
    return same || FAIL_TABLE(asker->load.error, header->place, "the query's columns have changed");
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    return builder_add_row(&((Asker *)context)->builder, cells, place);
}

static bool keep_row(void *context, Slice key, const Slice *values, size_t count,
                     const RowPlace *place) {
    (void)place;
    Asker *asker = context;
    asker->row.size = 0;
    row_pack(&asker->row, key, values, count);
    row_pack(&asker->rows, buffer_slice(&asker->row), NULL, 0);
    return !(asker->row.failed || asker->rows.failed) || FAIL_MEMORY(asker->load.error);
}

void *query_open(const Table *table, const Loading *loading, Error *error) {
    Asker *asker = calloc(1, sizeof *asker);
    if (!asker && !FAIL_MEMORY(error))
        return NULL;
    asker->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    asker->load = (Load){&table->lookup->source, loading->limits, loading->warnings,
                         .sink = {take_header, take_row, asker}};
    asker->columns = (Table){.lookup = table->lookup, .header = table->header};
    asker->builder =
        (Builder){table->lookup, loading->warnings, error, .outlet = {keep_row, asker}};
    if (builder_open(&asker->builder, table->header) &&
        builder_add_table(&asker->builder, &asker->columns) && builder_start(&asker->builder))
        return asker;
    release(asker);
    return NULL;
}

/* Databases do not all read an exponent, or a time on a date. */
static void add_as_sql(Buffer *out, Slice part, size_t type) {
    Slice midnight = SLICE("T00:00:00");
    const char *time = type == KEY_DATE ? memchr(part.data, 'T', part.size) : NULL;
    if (type == KEY_NUMBER) {
        number_add_plain(out, part);
    } else if (time) {
        buffer_add(out, slice_between(part.data, time));
        if (!slice_equal(slice_between(time, slice_end(part)), midnight))
            buffer_format(out, " %.*s", (int)(slice_end(part) - time - 1), time + 1);
    } else {
        buffer_add(out, part);
    }
}

static bool split(Asker *asker, const LookupSpec *lookup, Slice key) {
    buffer_clear(&asker->texts);
    asker->values.count = 0;
    FOR_EACH (spec, lookup->keys) {
        const char *joint = memchr(key.data, KEY_JOINT, key.size);
        size_t start = asker->texts.size;
        add_as_sql(&asker->texts, slice_between(key.data, joint ? joint : slice_end(key)),
                   spec->type.value);
        key = joint ? slice_between(joint + 1, slice_end(key)) : key;
        if (!VECTOR_ADD(asker->values,
                        (SqlKey){{"", asker->texts.size - start}, (KeyType)spec->type.value}))
            return false;
    }
    size_t start = 0;
    FOR_EACH (value, asker->values) {
        value->text = buffer_part(&asker->texts, start, value->text.size);
        start += value->text.size;
    }
    return !asker->texts.failed;
}

static Asked ask_once(Asker *asker) {
    buffer_clear(&asker->rows);
    buffer_clear(&asker->row);
    asker->builder.position = 0;
    return session_ask(&asker->session, &asker->load, asker->values.items);
}

/* A connection that has been idle may have been dropped, so a failure on one gets a second try. */
static bool ask(Asker *asker, const LookupSpec *lookup, Slice key, Error *error) {
    if (!split(asker, lookup, key))
        return FAIL_MEMORY(error);
    Error failure;
    asker->load.error = asker->builder.error = &failure;
    bool was_idle = asker->session.prepared;
    Asked asked = ask_once(asker);
    if (asked == ASKED_FAILED && was_idle)
        asked = ask_once(asker);
    asker->load.error = asker->builder.error = NULL;
    if (asked == ASKED_MISS)
        buffer_clear(&asker->rows);
    return asked == ASKED_ROWS || asked == ASKED_MISS || error_export(error, &failure);
}

/* Frees `cached` if there is no memory to index it: the key is then only asked for again. */
static void put_last(Asker *asker, Cached *cached, size_t key_size) {
    HASH_ADD_KEYPTR(hh, asker->cache, cached->bytes, (unsigned)key_size, cached);
    if (!cached->hh.tbl)
        free(cached);
}

static void remember(Asker *asker, const SqlSpec *spec, Slice key, Slice rows) {
    bool wanted = spec->most_cached.value && (rows.size || spec->store_misses.value);
    Cached *cached = wanted ? malloc(sizeof *cached + key.size + rows.size) : NULL;
    if (!cached)
        return;
    cached->size = rows.size;
    memcpy(mempcpy(cached->bytes, key.data, key.size), rows.data, rows.size);
    if (asker->cache && HASH_COUNT(asker->cache) >= spec->most_cached.value)
        forget(asker, asker->cache);
    put_last(asker, cached, key.size);
}

static void give_rows(Probe *probe, Slice rows) {
    while (rows.size) {
        Slice row = field_at(rows.data);
        probe_add_packed(probe, row);
        rows = slice_between(slice_end(row), slice_end(rows));
    }
}

static void find(const Table *table, Slice key, Probe *probe) {
    Asker *asker = table->index;
    pthread_mutex_lock(&asker->mutex);
    Cached *cached;
    HASH_FIND(hh, asker->cache, key.data, (unsigned)key.size, cached);
    if (cached) {
        give_rows(probe, (Slice){cached->bytes + key.size, cached->size});
        HASH_DELETE(hh, asker->cache, cached);
        put_last(asker, cached, key.size);
    } else if (ask(asker, table->lookup, key, &probe->error)) {
        give_rows(probe, buffer_slice(&asker->rows));
        remember(asker, &table->lookup->source.sql, key, buffer_slice(&asker->rows));
    }
    pthread_mutex_unlock(&asker->mutex);
}

const Kind query_kind = {NULL, find, release};
