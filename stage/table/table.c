#include "table/table.h"

#include "base/clock.h"
#include "config/compare.h"
#include "source/labels.h"
#include "table/duplicates.h"
#include "table/index/compiled.h"
#include "table/index/per_key_sql.h"
#include "table/load.h"

enum { ROWS_PER_REPORT = 1 << 14, DEFAULT_SIZE = 10000 };

typedef struct {
    Store *store;
    const Loading *loading;
    Error *error;
    VECTOR(Builder) builders;
    Meter meter;
    size_t rows;
} Filling;

bool table_rows_differ(const Table *table, const Row *one, const Row *other, Slice *room) {
    row_values(one, room, table->width);
    row_values(other, room + table->width, table->width);
    FOR_EACH (column, table->columns)
        if (!slice_equal(room[column->value], room[table->width + column->value]))
            return true;
    return false;
}

bool store_add(Store *store, const LookupSpec *lookup) {
    return VECTOR_ADD(store->tables, (Table){.lookup = lookup, .kind = kind_for(lookup)});
}

static Builder *builder_for(const Filling *filling, const Table *table) {
    FOR_EACH (builder, filling->builders)
        if (same_index(builder->lookup, table->lookup))
            return builder;
    return NULL;
}

/* A table file of format 1 may have been made with such a pattern, and only opens with the same. */
static bool check_date_patterns(const Table *table, Error *error) {
    if (compiled_has_format_1_keys(table))
        return true;
    FOR_EACH (key, table->lookup->keys)
        if (!date_pattern_check_period(key->format, error) ||
            !date_pattern_check_period(key->document_format, error))
            return false;
    return true;
}

static bool plan_table(Filling *filling, Table *table) {
    const Header *header = table->header = &filling->store->header;
    Builder *builder = builder_for(filling, table);
    if (!builder) {
        if (!VECTOR_ADD(filling->builders,
                        (Builder){table->lookup, filling->loading->warnings, filling->error,
                                  .outlet = filling->loading->outlet}))
            return FAIL_MEMORY(filling->error);
        builder = &VECTOR_LAST(filling->builders);
        if (!builder_open(builder, header))
            return false;
    }
    if (!check_date_patterns(table, filling->error) || !builder_add_table(builder, table))
        return false;
    /* A list of keys alone is of use where a miss has consequences. */
    if (table->columns.count == 0 && table->lookup->on_miss.value == MISS_KEEP &&
        !table->lookup->fuzzy.distance_field.text && table->lookup->implied.value == IMPLIED_ALL)
        send_warning(filling->loading->warnings, header->place,
                     "the table has no column but its key, so there is nothing to write%s",
                     header->advice);
    return true;
}

static bool take_header(void *context, const Header *header) {
    Filling *filling = context;
    Store *store = filling->store;
    if (!header_copy(&store->header, header, &store->strings))
        return FAIL_MEMORY(filling->error);
    FOR_EACH (table, store->tables)
        if (!plan_table(filling, table))
            return false;
    FOR_EACH (table, store->tables)
        if (warn_of_numbered_columns(table, filling->loading->warnings))
            break;
    if (!VECTOR_RESERVE(store->hashes, filling->builders.count))
        return FAIL_MEMORY(filling->error);
    FOR_EACH (builder, filling->builders) {
        if (!builder_start(builder))
            return false;
        store->hashes.items[store->hashes.count++] = builder->rows;
    }
    return true;
}

__attribute__((flatten)) static bool take_row(void *context, const Slice *cells,
                                              const RowPlace *place) {
    Filling *filling = context;
    FOR_EACH (builder, filling->builders)
        if (!builder_add_row(builder, cells, place))
            return false;
    const Loading *loading = filling->loading;
    if (++filling->rows % ROWS_PER_REPORT == 0 && loading->progress.callback)
        loading->progress.callback(loading->progress.context,
                                   filling->store->tables.items->lookup->name, filling->rows,
                                   filling->meter.done, loading->total_bytes);
    return true;
}

static bool finish_table(const Filling *filling, Table *table) {
    const Loading *loading = filling->loading;
    const Builder *builder = builder_for(filling, table);
    const LookupSpec *lookup = table->lookup;
    table->rows = builder->rows;
    table->row_count += builder->position;
    if (table->kind == &query_kind)
        return (table->index = query_open(table, loading, filling->error)) != NULL;
    bool yet_to_come = source_is_document(&lookup->source) && !loading->read;
    if (table->row_count == 0 && !yet_to_come && lookup == builder->lookup)
        send_warning(loading->warnings, filling->store->header.place,
                     "the table has no rows with a key%s, so every lookup will miss",
                     lookup->conditions.count ? " that pass its where" : "");
    if (table->kind && table->kind->build && !(table->index = table->kind->build(table)))
        return FAIL_MEMORY(filling->error);
    return repeats_check(table, loading->warnings, filling->error);
}

static void send_row_warnings(const Filling *filling, const Builder *builder) {
    RowWarnings found = builder->found;
    for (const Builder *earlier = filling->builders.items; earlier != builder; earlier++)
        row_warnings_subtract(&found, &earlier->found);
    row_warnings_send(&found, builder->position, filling->loading->warnings);
}

static bool finish(const Filling *filling) {
    FOR_EACH (builder, filling->builders) {
        Number size = builder->lookup->initial_size;
        if (!hash_build(builder->rows, size.given ? size.value : DEFAULT_SIZE))
            return FAIL_MEMORY(filling->error);
        send_row_warnings(filling, builder);
        if (!builder_check(builder))
            return false;
    }
    FOR_EACH (table, filling->store->tables)
        if (!finish_table(filling, table))
            return false;
    return true;
}

static bool read_rows(Table *first, const Loading *loading, const Load *load) {
    const LookupSpec *lookup = first->lookup;
    if (loading->read)
        return loading->read(loading->context, load);
    if (!loading->outlet.take && compiled_exists(lookup))
        return compiled_open(first, load);
    if (lookup->source.kind == SOURCE_NONE)
        return FAIL_TABLE(load->error, lookup->table_file.place,
                          "the lookup has no source from which to make %s",
                          lookup->table_file.text);
    return source_read(load);
}

bool store_load(Store *store, const Loading *loading, Error *error) {
    double start = clock_seconds();
    Filling filling = {store, loading, .error = error};
    Load load = {&store->tables.items->lookup->source, loading->limits, loading->warnings,
                 {take_header, take_row, &filling},    error,           &filling.meter};
    bool ok = read_rows(store->tables.items, loading, &load) && finish(&filling);
    FOR_EACH (builder, filling.builders)
        builder_free(builder);
    free(filling.builders.items);
    store->load_seconds = clock_seconds() - start;
    return ok;
}

void store_free(Store *store) {
    FOR_EACH (table, store->tables) {
        free(table->columns.items);
        if (table->kind)
            table->kind->release(table->index);
    }
    FOR_EACH (hash, store->hashes)
        hash_free(*hash);
    free(store->tables.items);
    free(store->hashes.items);
    arena_free(&store->strings);
    *store = (Store){0};
}
