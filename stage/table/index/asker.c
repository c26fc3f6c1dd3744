#include "table/index/asker.h"

static bool take_header(void *context, const Header *header) {
    const Asker *asker = context;
    const Header *first = asker->columns.header;
    bool same = header->count == first->count;
    for (size_t i = 0; same && i < header->count; i++)
        same = slice_equal(header->labels[i], first->labels[i]);
    return same || FAIL_TABLE(asker->read.error, header->place, "the query's columns have changed");
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    return table_builder_add_row(&((Asker *)context)->builder, cells, place);
}

static bool keep_row(void *context, Slice key, const Slice *values, size_t count,
                     const RowPlace *place) {
    (void)place;
    Asker *asker = context;
    asker->row.size = 0;
    row_pack(&asker->row, key, values, count);
    row_pack(&asker->rows, buffer_slice(&asker->row), NULL, 0);
    if (asker->row.failed || asker->rows.failed)
        return FAIL_MEMORY(asker->read.error);
    return true;
}

Asker *asker_new(const Table *table, const SourceRead *read) {
    Asker *asker = calloc(1, sizeof *asker);
    if (!asker) {
        FAIL_MEMORY(read->error);
        return NULL;
    }
    asker->read = *read;
    asker->read.sink = (RowSink){take_header, take_row, asker};
    asker->columns = (Table){.lookup = table->lookup, .header = table->header};
    table_builder_init(&asker->builder, table->lookup, read->warnings,
                       (KeyedRowSink){keep_row, asker}, read->error);
    if (table_builder_set_header(&asker->builder, table->header) &&
        table_builder_add_table(&asker->builder, &asker->columns) &&
        table_builder_start(&asker->builder))
        return asker;
    asker_free(asker);
    return NULL;
}

static void free_buffers(Asker *asker) {
    buffer_free(&asker->rows);
    buffer_free(&asker->row);
    buffer_free(&asker->texts);
}

void asker_free(Asker *asker) {
    if (!asker)
        return;
    hash_free(asker->builder.rows);
    table_builder_free(&asker->builder);
    free(asker->columns.columns.items);
    free(asker->values.items);
    free_buffers(asker);
    free(asker);
}

void asker_trim(Asker *asker) {
    enum { MAX_KEPT_BYTES = 1 << 20 };
    if (asker->rows.capacity + asker->row.capacity + asker->texts.capacity > MAX_KEPT_BYTES)
        free_buffers(asker);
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

static bool make_parameters(Asker *asker, const LookupSpec *lookup, Slice key) {
    buffer_clear(&asker->texts);
    asker->values.count = 0;
    FOR_EACH (spec, lookup->keys) {
        const char *separator = memchr(key.data, KEY_SEPARATOR, key.size);
        size_t start = asker->texts.size;
        add_as_sql(&asker->texts, slice_between(key.data, separator ? separator : slice_end(key)),
                   spec->type.value);
        key = separator ? slice_between(separator + 1, slice_end(key)) : key;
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

/* All that follows a packed row's key and position. */
static Slice values_of(Slice row) {
    Slice position = field_at(slice_end(field_at(row.data)));
    return slice_between(slice_end(position), slice_end(row));
}

/* Cuts the answer down to the rows that onMultiple has to see, so that using it again is quick: the
 * first or the last, or under fail the first and one that differs from it. */
static void drop_losing_rows(Asker *asker, OnMultiple policy) {
    Slice rest = buffer_slice(&asker->rows), other = SLICE("");
    if (policy == MULTIPLE_ALL || asker->builder.row_count < 2 || rest.size == 0)
        return;
    Slice first = field_at(rest.data);
    size_t kept = policy == MULTIPLE_LAST ? 0 : (size_t)(slice_end(first) - rest.data);
    for (rest = slice_from(rest, kept); policy != MULTIPLE_FIRST && rest.size;) {
        Slice row = field_at(rest.data);
        if (policy == MULTIPLE_LAST || !slice_equal(values_of(row), values_of(first)))
            other = slice_between(rest.data, slice_end(row));
        rest = slice_between(slice_end(row), slice_end(rest));
    }
    memmove(asker->rows.data + kept, other.data, other.size);
    asker->rows.size = kept + other.size;
}

Asked asker_ask(Asker *asker, PreparedQuery *query, Slice key, Error *error) {
    const LookupSpec *lookup = asker->columns.lookup;
    if (!make_parameters(asker, lookup, key)) {
        FAIL_MEMORY(error);
        return ASKED_FAILED;
    }
    buffer_clear(&asker->rows);
    buffer_clear(&asker->row);
    asker->builder.row_count = 0;
    asker->read.error = asker->builder.error = error;
    Asked asked = prepared_query_ask(query, &asker->read, asker->values.items);
    asker->read.error = asker->builder.error = NULL;
    if (asked == ASKED_ROWS)
        drop_losing_rows(asker, lookup->on_multiple.value);
    else
        buffer_clear(&asker->rows);
    return asked;
}
