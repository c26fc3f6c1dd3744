#include "table/loaded_source.h"

#include "base/clock.h"
#include "config/compare.h"
#include "source/labels.h"
#include "table/duplicates.h"
#include "table/index/compiled.h"
#include "table/index/per_key_sql.h"
#include "table/load.h"

enum { ROWS_PER_REPORT = 1 << 14, DEFAULT_SIZE = 10000 };

typedef struct {
    LoadedSource *source;
    const LoadOptions *load_options;
    Error *error;
    VECTOR(Builder) builders;
    Meter meter;
    size_t rows;
} Filling;

bool loaded_source_add(LoadedSource *source, const LookupSpec *lookup) {
    return VECTOR_ADD(source->tables, (Table){.lookup = lookup, .type = index_type_for(lookup)});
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
    const Header *header = table->header = &filling->source->header;
    Builder *builder = builder_for(filling, table);
    if (!builder) {
        if (!VECTOR_ADD(filling->builders,
                        (Builder){table->lookup, filling->load_options->warnings, filling->error,
                                  .row_sink = filling->load_options->row_sink}))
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
        send_warning(filling->load_options->warnings, header->place,
                     "the table has no column but its key, so there is nothing to write%s",
                     header->advice);
    return true;
}

static bool take_header(void *context, const Header *header) {
    Filling *filling = context;
    LoadedSource *source = filling->source;
    if (!header_copy(&source->header, header, &source->strings))
        return FAIL_MEMORY(filling->error);
    FOR_EACH (table, source->tables)
        if (!plan_table(filling, table))
            return false;
    FOR_EACH (table, source->tables)
        if (warn_of_numbered_columns(table, filling->load_options->warnings))
            break;
    if (!VECTOR_RESERVE(source->hashes, filling->builders.count))
        return FAIL_MEMORY(filling->error);
    FOR_EACH (builder, filling->builders) {
        if (!builder_start(builder))
            return false;
        source->hashes.items[source->hashes.count++] = builder->rows;
    }
    return true;
}

__attribute__((flatten)) static bool take_row(void *context, const Slice *cells,
                                              const RowPlace *place) {
    Filling *filling = context;
    FOR_EACH (builder, filling->builders)
        if (!builder_add_row(builder, cells, place))
            return false;
    const LoadOptions *load_options = filling->load_options;
    if (++filling->rows % ROWS_PER_REPORT == 0 && load_options->progress.callback)
        load_options->progress.callback(load_options->progress.context,
                                        filling->source->tables.items->lookup->name, filling->rows,
                                        filling->meter.done, load_options->total_bytes);
    return true;
}

static bool finish_table(const Filling *filling, Table *table) {
    const LoadOptions *load_options = filling->load_options;
    const Builder *builder = builder_for(filling, table);
    const LookupSpec *lookup = table->lookup;
    table->rows = builder->rows;
    table->row_count += builder->position;
    if (table->type == &per_key_sql_index)
        return (table->index = per_key_sql_open(table, load_options->limits, load_options->warnings,
                                                filling->error)) != NULL;
    bool yet_to_come = source_is_document(&lookup->source) && !load_options->read;
    if (table->row_count == 0 && !yet_to_come && lookup == builder->lookup)
        send_warning(load_options->warnings, filling->source->header.place,
                     "the table has no rows with a key%s, so every lookup will miss",
                     lookup->conditions.count ? " that pass its where" : "");
    if (table->type->build && !(table->index = table->type->build(table)))
        return FAIL_MEMORY(filling->error);
    return duplicates_check(table, load_options->warnings, filling->error);
}

static void send_row_warnings(const Filling *filling, const Builder *builder) {
    RowWarnings found = builder->found;
    for (const Builder *earlier = filling->builders.items; earlier != builder; earlier++)
        row_warnings_subtract(&found, &earlier->found);
    row_warnings_send(&found, builder->position, filling->load_options->warnings);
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
    FOR_EACH (table, filling->source->tables)
        if (!finish_table(filling, table))
            return false;
    return true;
}

static bool read_rows(Table *first, const LoadOptions *load_options, const SourceRead *load) {
    const LookupSpec *lookup = first->lookup;
    if (load_options->read)
        return load_options->read(load_options->context, load);
    if (!load_options->row_sink.take && compiled_exists(lookup))
        return compiled_open(first, load);
    if (!lookup->source.type)
        return FAIL_TABLE(load->error, lookup->table_file.place,
                          "the lookup has no source from which to make %s",
                          lookup->table_file.text);
    return source_read(load);
}

bool loaded_source_load(LoadedSource *source, const LoadOptions *load_options, Error *error) {
    double start = clock_seconds();
    Filling filling = {source, load_options, .error = error};
    SourceRead load = {&source->tables.items->lookup->source,
                       load_options->limits,
                       load_options->warnings,
                       {take_header, take_row, &filling},
                       error,
                       &filling.meter};
    bool ok = read_rows(source->tables.items, load_options, &load) && finish(&filling);
    FOR_EACH (builder, filling.builders)
        builder_free(builder);
    free(filling.builders.items);
    source->load_seconds = clock_seconds() - start;
    return ok;
}

void loaded_source_free(LoadedSource *source) {
    FOR_EACH (table, source->tables) {
        free(table->columns.items);
        if (table->type->release)
            table->type->release(table->index);
    }
    FOR_EACH (hash, source->hashes)
        hash_free(*hash);
    free(source->tables.items);
    free(source->hashes.items);
    arena_free(&source->strings);
    *source = (LoadedSource){0};
}
