/* The kind of table that asks the database about each key, and caches the latest answers. */
#define HASH_NONFATAL_OOM 1
/* Keys come from documents, and anyone can make uthash's own function collide. */
#define HASH_FUNCTION(key, size, hash)                                                             \
    ((hash) = hash_of_key(per_key->builder.rows, (Slice){key, size}))
#include "base/clock.h"
#include "source/sql/prepared_query.h"
#include "source/sql/probe.h"
#include "table/builder.h"
#include "table/index.h"

#include <pthread.h>

/* Left to itself, uthash lets about five entries share a bucket. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS (1U << per_key->bucket_bits)
#define HASH_INITIAL_NUM_BUCKETS_LOG2 (per_key->bucket_bits)

enum { MAX_FIRST_BUCKET_BITS = 15 };

/* One key's answer. uthash lists entries in the order added, and each use adds an entry again, so
 * the first is the least recently used. */
typedef struct {
    UT_hash_handle hh;
    size_t size; /* of the rows, which follow the key */
    char bytes[];
} Cached;

typedef struct {
    pthread_mutex_t mutex; /* guards every field, so threads that want one key ask for it once */
    PreparedQuery query;
    SourceRead read;
    Table columns; /* only for table_builder_add_table */
    TableBuilder builder;
    Buffer rows, row, texts;
    VECTOR(SqlKey) values;
    Cached *cache;
    unsigned bucket_bits;
    Probe probe;
} PerKeyQuery;

static void release(void *index) {
    PerKeyQuery *per_key = index;
    Cached *cached = per_key->cache;
    HASH_CLEAR(hh, per_key->cache);
    for (Cached *next; cached; cached = next) {
        next = cached->hh.next;
        free(cached);
    }
    prepared_query_close(&per_key->query);
    probe_free(&per_key->probe);
    hash_free(per_key->builder.rows);
    table_builder_free(&per_key->builder);
    free(per_key->columns.columns.items);
    free(per_key->values.items);
    buffer_free(&per_key->rows);
    buffer_free(&per_key->row);
    buffer_free(&per_key->texts);
    free(per_key);
}

static bool take_header(void *context, const Header *header) {
    const PerKeyQuery *per_key = context;
    const Header *first = per_key->columns.header;
    bool same = header->count == first->count;
    for (size_t i = 0; same && i < header->count; i++)
        same = slice_equal(header->labels[i], first->labels[i]);
    return same ||
           FAIL_TABLE(per_key->read.error, header->place, "the query's columns have changed");
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    return table_builder_add_row(&((PerKeyQuery *)context)->builder, cells, place);
}

static bool keep_row(void *context, Slice key, const Slice *values, size_t count,
                     const RowPlace *place) {
    (void)place;
    PerKeyQuery *per_key = context;
    per_key->row.size = 0;
    row_pack(&per_key->row, key, values, count);
    row_pack(&per_key->rows, buffer_slice(&per_key->row), NULL, 0);
    if (per_key->row.failed || per_key->rows.failed)
        return FAIL_MEMORY(per_key->read.error);
    return true;
}

void *per_key_sql_open(const Table *table, const Limits *limits, const Warnings *warnings,
                       Error *error) {
    PerKeyQuery *per_key = calloc(1, sizeof *per_key);
    if (!per_key) {
        FAIL_MEMORY(error);
        return NULL;
    }
    per_key->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    probe_init(&per_key->probe, &table->lookup->source.sql);
    do
        per_key->bucket_bits++;
    while (per_key->bucket_bits < MAX_FIRST_BUCKET_BITS &&
           (size_t)1 << per_key->bucket_bits < table->lookup->source.sql.max_cached.value);
    per_key->read = (SourceRead){.spec = &table->lookup->source,
                                 .limits = limits,
                                 .warnings = warnings,
                                 .sink = {take_header, take_row, per_key}};
    per_key->columns = (Table){.lookup = table->lookup, .header = table->header};
    table_builder_init(&per_key->builder, table->lookup, warnings,
                       (KeyedRowSink){keep_row, per_key}, error);
    if (table_builder_set_header(&per_key->builder, table->header) &&
        table_builder_add_table(&per_key->builder, &per_key->columns) &&
        table_builder_start(&per_key->builder))
        return per_key;
    release(per_key);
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

static bool make_parameters(PerKeyQuery *per_key, const LookupSpec *lookup, Slice key) {
    buffer_clear(&per_key->texts);
    per_key->values.count = 0;
    FOR_EACH (spec, lookup->keys) {
        const char *separator = memchr(key.data, KEY_SEPARATOR, key.size);
        size_t start = per_key->texts.size;
        add_as_sql(&per_key->texts, slice_between(key.data, separator ? separator : slice_end(key)),
                   spec->type.value);
        key = separator ? slice_between(separator + 1, slice_end(key)) : key;
        if (!VECTOR_ADD(per_key->values,
                        (SqlKey){{"", per_key->texts.size - start}, (KeyType)spec->type.value}))
            return false;
    }
    size_t start = 0;
    FOR_EACH (value, per_key->values) {
        value->text = buffer_part(&per_key->texts, start, value->text.size);
        start += value->text.size;
    }
    return !per_key->texts.failed;
}

static Asked ask_once(PerKeyQuery *per_key) {
    buffer_clear(&per_key->rows);
    buffer_clear(&per_key->row);
    per_key->builder.row_count = 0;
    return prepared_query_ask(&per_key->query, &per_key->read, per_key->values.items);
}

/* A connection that has been idle may have been dropped, so a failure on one gets a second try. */
static bool ask(PerKeyQuery *per_key, const LookupSpec *lookup, Slice key, LookAhead *ahead) {
    Error *error = &ahead->error;
    if (!make_parameters(per_key, lookup, key))
        return FAIL_MEMORY(error);
    Error failure;
    per_key->read.error = per_key->builder.error = &failure;
    bool was_idle = per_key->query.prepared;
    Asked asked = ask_once(per_key);
    if ((asked == ASKED_FAILED || asked == ASKED_AWAY) && was_idle)
        asked = ask_once(per_key);
    ahead->database_was_away = asked == ASKED_AWAY || asked == ASKED_TIMED_OUT;
    per_key->read.error = per_key->builder.error = NULL;
    if (asked == ASKED_MISS)
        buffer_clear(&per_key->rows);
    return asked == ASKED_ROWS || asked == ASKED_MISS || error_export(error, &failure);
}

/* Frees `cached` if there is no memory to index it: the key is then only asked for again. */
static void cache_append(PerKeyQuery *per_key, Cached *cached, size_t key_size) {
    HASH_ADD_KEYPTR(hh, per_key->cache, cached->bytes, (unsigned)key_size, cached);
    if (!cached->hh.tbl)
        free(cached);
}

static void cache_store(PerKeyQuery *per_key, const SqlSpec *spec, Slice key, Slice rows) {
    bool wanted = spec->max_cached.value && (rows.size || spec->store_misses.value);
    Cached *cached = wanted ? malloc(sizeof *cached + key.size + rows.size) : NULL;
    if (!cached)
        return;
    cached->size = rows.size;
    memcpy(mempcpy(cached->bytes, key.data, key.size), rows.data, rows.size);
    Cached *oldest = per_key->cache;
    if (oldest && HASH_COUNT(oldest) >= spec->max_cached.value) {
        HASH_DELETE(hh, per_key->cache, oldest);
        free(oldest);
    }
    cache_append(per_key, cached, key.size);
}

static void give_rows(LookupResult *result, Slice rows) {
    while (rows.size) {
        Slice row = field_at(rows.data);
        lookup_result_add_packed(result, row);
        rows = slice_between(slice_end(row), slice_end(rows));
    }
}

/* All that follows a packed row's key and position. */
static Slice values_of(Slice row) {
    Slice position = field_at(slice_end(field_at(row.data)));
    return slice_between(slice_end(position), slice_end(row));
}

/* Cuts the answer down to the rows that onMultiple has to see, so that using it again is quick: the
 * first or the last, or under fail the first and one that differs from it. */
static void drop_losing_rows(PerKeyQuery *per_key, OnMultiple policy) {
    Slice rest = buffer_slice(&per_key->rows), other = SLICE("");
    if (policy == MULTIPLE_ALL || per_key->builder.row_count < 2 || rest.size == 0)
        return;
    Slice first = field_at(rest.data);
    size_t kept = policy == MULTIPLE_LAST ? 0 : (size_t)(slice_end(first) - rest.data);
    for (rest = slice_from(rest, kept); policy != MULTIPLE_FIRST && rest.size;) {
        Slice row = field_at(rest.data);
        if (policy == MULTIPLE_LAST || !slice_equal(values_of(row), values_of(first)))
            other = slice_between(rest.data, slice_end(row));
        rest = slice_between(slice_end(row), slice_end(rest));
    }
    memmove(per_key->rows.data + kept, other.data, other.size);
    per_key->rows.size = kept + other.size;
}

/* Appends the key's rows to `ahead->bytes`, or sets `ahead->error`. */
static void answer(PerKeyQuery *per_key, const LookupSpec *lookup, Slice key, bool more_follow,
                   LookAhead *ahead) {
    Cached *cached;
    HASH_FIND(hh, per_key->cache, key.data, (unsigned)key.size, cached);
    if (cached) {
        buffer_add(&ahead->bytes, (Slice){cached->bytes + key.size, cached->size});
        HASH_DELETE(hh, per_key->cache, cached);
        cache_append(per_key, cached, key.size);
        return;
    }
    if (more_follow)
        prepared_query_begin_reads(&per_key->query);
    if (!ask(per_key, lookup, key, ahead))
        return;
    drop_losing_rows(per_key, lookup->on_multiple.value);
    buffer_add(&ahead->bytes, buffer_slice(&per_key->rows));
    cache_store(per_key, &lookup->source.sql, key, buffer_slice(&per_key->rows));
}

/* Notes where each key's rows end in `ahead->bytes`. A transaction that keys share ends before this
 * returns, so it is never open while a run waits for input or output. */
static size_t look_ahead(LookupResult *result, const Slice *keys, size_t count) {
    enum { MAX_BYTES = 64 << 10 };
    const double max_seconds = 0.01;
    PerKeyQuery *per_key = result->table->index;
    LookAhead *ahead = &result->ahead;
    buffer_clear(&ahead->bytes);
    ahead->error.code = XMLENRICH_OK;
    ahead->database_was_away = false;
    pthread_mutex_lock(&per_key->mutex);
    double deadline = clock_seconds() + max_seconds;
    size_t done = 0;
    do {
        if (keys[done].size)
            answer(per_key, result->table->lookup, keys[done], done + 1 < count, ahead);
        ahead->numbers[done++] = ahead->bytes.size;
    } while (done < count && per_key->query.is_reading && ahead->error.code == XMLENRICH_OK &&
             ahead->bytes.size < MAX_BYTES && clock_seconds() < deadline);
    prepared_query_end_reads(&per_key->query);
    pthread_mutex_unlock(&per_key->mutex);
    return done;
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

bool per_key_sql_check(const Table *table, Error *error) {
    return probe_check(&((PerKeyQuery *)table->index)->probe, error);
}

const IndexType per_key_sql_index = {.find = find, .release = release};
