#include "table/loaded_source.h"

#include "base/clock.h"
#include "config/compare.h"
#include "source/labels.h"
#include "table/builder.h"
#include "table/duplicates.h"
#include "table/index/compiled.h"

enum { ROWS_PER_CATCH_UP = 1 << 11, ROWS_PER_REPORT = 1 << 14, DEFAULT_EXPECTED_KEYS = 10000 };

/* The state of one call of loaded_source_load. */
typedef struct {
    LoadedSource *source;
    const LoadOptions *options;
    Error *error;
    VECTOR(TableBuilder) builders;
    Meter meter;
    size_t rows;
} Loader;

bool loaded_source_add(LoadedSource *source, const LookupSpec *lookup) {
    return VECTOR_ADD(source->tables, (Table){.lookup = lookup, .type = index_type_for(lookup)});
}

static TableBuilder *builder_for(const Loader *loader, const Table *table) {
    FOR_EACH (builder, loader->builders)
        if (same_index(builder->lookup, table->lookup))
            return builder;
    return NULL;
}

/* A format 1 table may have a 12-hour pattern with no AM or PM, and opens with no other. */
static bool check_date_patterns(const Table *table, Error *error) {
    if (compiled_has_format_1_keys(table))
        return true;
    FOR_EACH (key, table->lookup->keys)
        if (!date_pattern_check_period(key->format, error) ||
            !date_pattern_check_period(key->document_format, error))
            return false;
    return true;
}

static bool start_cell_index(const Loader *loader, TableBuilder *builder) {
    if (!loader->options->indexes_cells || !cell_index_suits(builder->lookup, builder->cell_count))
        return true;
    if (!(builder->cell_index = arena_take(&loader->source->strings, sizeof(CellIndex))))
        return FAIL_MEMORY(loader->error);
    cell_index_init(builder->cell_index, builder->lookup, builder->cell_count);
    return true;
}

static bool add_to_builder(Loader *loader, Table *table) {
    const Header *header = table->header = &loader->source->header;
    TableBuilder *builder = builder_for(loader, table);
    if (!builder) {
        if (!VECTOR_ADD(loader->builders, (TableBuilder){0}))
            return FAIL_MEMORY(loader->error);
        builder = &VECTOR_LAST(loader->builders);
        table_builder_init(builder, table->lookup, loader->options->warnings,
                           loader->options->row_sink, loader->error);
        if (!table_builder_set_header(builder, header) || !start_cell_index(loader, builder))
            return false;
    }
    table->cell_index = builder->cell_index;
    if (!check_date_patterns(table, loader->error) || !table_builder_add_table(builder, table) ||
        !table_builder_note_header(builder, table, &loader->source->strings))
        return false;
    /* A list of keys alone is of use where a miss has consequences. */
    if (table->columns.count + table->lookup->columns.count == 0 &&
        table->lookup->on_miss.value == MISS_KEEP && table->lookup->on_hit.value == MISS_KEEP &&
        !spec_uses_records(table->lookup) && !table->lookup->fuzzy.distance_field.text &&
        table->lookup->implied.value == IMPLIED_ALL)
        send_warning(loader->options->warnings, header->place,
                     "the table has no column but its key, so there is nothing to write%s",
                     header->advice);
    return true;
}

static bool take_header(void *context, const Header *header) {
    Loader *loader = context;
    LoadedSource *source = loader->source;
    const LabelIndex *label_index;
    if (!header_copy(&source->header, header, &source->strings) ||
        !label_index_make(&label_index, &source->header, &source->strings))
        return FAIL_MEMORY(loader->error);
    FOR_EACH (table, source->tables)
        table->label_index = label_index;
    FOR_EACH (table, source->tables)
        if (!add_to_builder(loader, table))
            return false;
    FOR_EACH (table, source->tables)
        if (warn_of_numbered_columns(table, loader->options->warnings))
            break;
    if (!VECTOR_RESERVE(source->hashes, loader->builders.count))
        return FAIL_MEMORY(loader->error);
    FOR_EACH (builder, loader->builders) {
        if (!table_builder_start(builder))
            return false;
        source->hashes.items[source->hashes.count++] = builder->rows;
    }
    return true;
}

static size_t expected_keys(const TableBuilder *builder) {
    Number size = builder->lookup->initial_size;
    return size.given ? size.value : DEFAULT_EXPECTED_KEYS;
}

__attribute__((noinline)) static bool note_progress(const Loader *loader) {
    const LoadOptions *options = loader->options;
    double share =
        options->total_bytes ? (double)loader->meter.done / (double)options->total_bytes : 0;
    size_t threads = 1;
    FOR_EACH (builder, loader->builders)
        if (!hash_catch_up(builder->rows, expected_keys(builder), share,
                           ++threads <= options->threads))
            return FAIL_MEMORY(loader->error);
    if (loader->rows % ROWS_PER_REPORT == 0 && options->progress.callback)
        options->progress.callback(options->progress.context,
                                   loader->source->tables.items->lookup->name, loader->rows,
                                   loader->meter.done, options->total_bytes);
    return true;
}

__attribute__((flatten)) static bool take_row(void *context, const Slice *cells,
                                              const RowPlace *place) {
    Loader *loader = context;
    FOR_EACH (builder, loader->builders)
        if (!table_builder_add_row(builder, cells, place))
            return false;
    return ++loader->rows % ROWS_PER_CATCH_UP != 0 || note_progress(loader);
}

static ColumnUse use_of_column(const void *context, size_t column) {
    const Loader *loader = context;
    ColumnUse use = COLUMN_UNUSED;
    FOR_EACH (builder, loader->builders) {
        FOR_EACH (cell, builder->key_cells)
            if (*cell == column)
                return COLUMN_COMPARED;
        FOR_EACH (test, builder->filter.tests)
            if (test->cell == column)
                return COLUMN_COMPARED;
        FOR_EACH (stored, builder->stored)
            if (stored->cell == column)
                use = COLUMN_WRITTEN;
    }
    return use;
}

static bool finish_table(const Loader *loader, Table *table) {
    const LoadOptions *options = loader->options;
    const TableBuilder *builder = builder_for(loader, table);
    const LookupSpec *lookup = table->lookup;
    table->rows = builder->rows;
    table->row_count += builder->row_count;
    if (builder->row_count)
        table->float_parts = builder->float_parts;
    if (table->type == &per_key_sql_index) {
        table->index = per_key_sql_open(table, options->limits, options->warnings, loader->error);
        return table->index != NULL;
    }
    bool awaits_document = source_is_document(&lookup->source) && !options->read;
    if (table->row_count == 0 && !awaits_document && lookup == builder->lookup)
        send_warning(options->warnings, loader->source->header.place,
                     "the table has no rows with a key%s, so every lookup will miss",
                     lookup->conditions.count ? " that pass its where" : "");
    if (table->type->build && !(table->index = table->type->build(table)))
        return FAIL_MEMORY(loader->error);
    size_t bad_row = 0;
    if (table->type->compile_rules &&
        !(table->index = table->type->compile_rules(table, &bad_row, loader->error)))
        return loader->error->code != XMLENRICH_ERROR_MEMORY &&
               fail_at_row(&builder->rule_places.items[bad_row], loader->error);
    return duplicates_check(table, options->warnings, loader->error);
}

static bool finish(const Loader *loader) {
    FOR_EACH (builder, loader->builders) {
        if (!hash_build(builder->rows, expected_keys(builder)))
            return FAIL_MEMORY(loader->error);
        if (builder->cell_index)
            cell_index_finish(builder->cell_index);
        RowWarnings found = builder->row_warnings;
        if (builder->float_parts)
            found.floating_point.count = 0;
        for (const TableBuilder *earlier = loader->builders.items; earlier != builder; earlier++)
            row_warnings_subtract(&found, &earlier->row_warnings);
        row_warnings_send(&found, builder->row_count, loader->options->warnings);
        if (!table_builder_check(builder))
            return false;
    }
    FOR_EACH (table, loader->source->tables)
        if (!finish_table(loader, table))
            return false;
    return true;
}

static bool read_rows(Table *first, const LoadOptions *options, const SourceRead *read) {
    const LookupSpec *lookup = first->lookup;
    if (options->read)
        return options->read(options->context, read);
    if (!options->row_sink.take && compiled_exists(lookup))
        return compiled_open(first, read);
    if (!lookup->source.type)
        return FAIL_TABLE(read->error, lookup->table_file.place,
                          "the lookup has no source from which to make %s",
                          lookup->table_file.text);
    return source_read(read);
}

bool loaded_source_load(LoadedSource *source, const LoadOptions *options, Error *error) {
    double start = clock_seconds();
    Loader loader = {.source = source, .options = options, .error = error};
    SourceRead read = {.spec = &source->tables.items->lookup->source,
                       .limits = options->limits,
                       .warnings = options->warnings,
                       .sink = {take_header, take_row, &loader},
                       .uses = {use_of_column, &loader},
                       .names = &source->strings,
                       .error = error,
                       .meter = &loader.meter};
    bool ok = read_rows(source->tables.items, options, &read) && finish(&loader);
    FOR_EACH (builder, loader.builders)
        table_builder_free(builder);
    free(loader.builders.items);
    source->load_seconds = clock_seconds() - start;
    return ok;
}

void loaded_source_free(LoadedSource *source) {
    FOR_EACH (table, source->tables) {
        free(table->columns.items);
        cell_index_free(table->cell_index);
        if (table->index && table->type->release)
            table->type->release(table->index);
    }
    FOR_EACH (hash, source->hashes)
        hash_free(*hash);
    free(source->tables.items);
    free(source->hashes.items);
    arena_free(&source->strings);
    *source = (LoadedSource){0};
}
