#include "table/table.h"

#include "base/clock.h"
#include "table/key.h"
#include "table/labels.h"

typedef struct {
    Table *table;
    const LookupSpec *lookup;
    const Warnings *warnings;
    Error *error;
    VECTOR(size_t) unlabelled; /* cells that the defaults leave out, and so must be empty */
    Slice *values;             /* room for two rows */
    Buffer scratch;
} Builder;

/* Says which row of a query the error just raised is about. */
static bool fail_at(const RowPlace *where, Error *error) {
    Error plain = *error;
    if (where->row)
        return FAIL(error, plain.code, where->place, "row %zu: %s", where->row, plain.message);
    error_locate(error, where->place);
    return false;
}

static bool add_column(Builder *builder, size_t cell, const char *label) {
    Table *table = builder->table;
    FOR_EACH (column, table->columns)
        if (column->cell == cell)
            return true;
    Column column = {label, cell, table->columns.count};
    return VECTOR_ADD(table->columns, column) || FAIL_MEMORY(builder->error);
}

static bool choose_columns(Builder *builder, const Header *header) {
    FOR_EACH (column, builder->lookup->columns) {
        size_t cell;
        if (!label_find(header, column->label, &cell, builder->error) ||
            !add_column(builder, cell, column->label.text))
            return false;
    }
    for (size_t cell = 0; builder->lookup->columns.count == 0 && cell < header->count; cell++) {
        if (cell == builder->table->key_cell)
            continue;
        if (header->labels[cell].size == 0) {
            if (!VECTOR_ADD(builder->unlabelled, cell))
                return FAIL_MEMORY(builder->error);
        } else if (!add_column(builder, cell, header->labels[cell].data)) {
            return false;
        }
    }
    return true;
}

/* A sheet may start in its second column: the default key is the first that has a label. */
static bool choose_key(Builder *builder, const Header *header) {
    Setting wanted = builder->lookup->key.column;
    if (wanted.text)
        return label_find(header, wanted, &builder->table->key_cell, builder->error);
    while (builder->table->key_cell + 1 < header->count &&
           header->labels[builder->table->key_cell].size == 0)
        builder->table->key_cell++;
    return true;
}

static bool keep_header(Table *table, const Header *header) {
    Slice *labels = arena_take(&table->strings, header->count * sizeof *labels);
    for (size_t i = 0; labels && i < header->count; i++) {
        labels[i] = (Slice){arena_copy(&table->strings, header->labels[i]), header->labels[i].size};
        if (!labels[i].data)
            return false;
    }
    table->header = *header;
    table->header.labels = labels;
    table->header.advice = arena_copy(&table->strings, slice_of(header->advice));
    return labels && table->header.advice;
}

static bool take_header(void *context, const Header *given) {
    Builder *builder = context;
    Table *table = builder->table;
    const Header *header = &table->header;
    if (!keep_header(table, given))
        return FAIL_MEMORY(builder->error);
    if (!choose_key(builder, header) || !choose_columns(builder, header))
        return false;
    if (table->columns.count == 0)
        send_warning(builder->warnings, header->place,
                     "the table has no column but its key, so there is nothing to write%s",
                     header->advice);
    table->width = builder->table->columns.count;
    table->rows = hash_new(table->width);
    builder->values = calloc(table->width * 2 + 1, sizeof *builder->values);
    return (table->rows && builder->values) || FAIL_MEMORY(builder->error);
}

static bool gather_values(Builder *builder, const Slice *cells) {
    for (size_t i = 0; i < builder->table->columns.count; i++) {
        Slice value = text_trim(cells[builder->table->columns.items[i].cell]);
        size_t bad = text_find_non_xml(value);
        if (bad < value.size)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "the column '%s' holds the character U+%04X, which XML cannot hold",
                              builder->table->columns.items[i].label,
                              (unsigned)text_next(value, &bad));
        builder->values[i] = value;
    }
    return true;
}

static bool check_unlabelled(const Builder *builder, const Slice *cells) {
    FOR_EACH (cell, builder->unlabelled)
        if (text_trim(cells[*cell]).size)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "column %zu holds '%.*s' but has no label; give it one, or name the "
                              "columns to write in valueMap (-v), where it is column%zu",
                              *cell + 1, SHOWN(cells[*cell]), *cell + 1);
    return true;
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    Builder *builder = context;
    if (!check_unlabelled(builder, cells))
        return fail_at(place, builder->error);
    Slice key = key_of(cells[builder->table->key_cell], SIZE_MAX, &builder->scratch);
    if (builder->scratch.failed)
        return FAIL_MEMORY(builder->error);
    /* Leaving out the second kind is what makes a key with unknown text a miss. */
    if (key.size == 0 || memchr(key.data, UNKNOWN_TEXT[0], key.size))
        return true;
    if (!gather_values(builder, cells))
        return fail_at(place, builder->error);
    return hash_add(builder->table->rows, key, builder->values, place) ||
           FAIL_MEMORY(builder->error);
}

/* The first of `rows` whose values are not those of the first, or NULL. */
static const Row *find_conflict(const Builder *builder, Rows rows) {
    const Table *table = builder->table;
    Slice *first = builder->values, *other = first + table->width;
    row_values(rows.first, first, table->width);
    for (const Row *row = rows.first; (row = rows_next(rows, row));) {
        row_values(row, other, table->width);
        FOR_EACH (column, table->columns)
            if (!slice_equal(first[column->value], other[column->value]))
                return row;
    }
    return NULL;
}

static bool check_repeats(const Builder *builder) {
    Number policy = builder->lookup->on_multiple;
    if (policy.given && policy.value != MULTIPLE_FAIL)
        return true;
    const Row *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < hash_repeated_count(builder->table->rows); i++) {
        const Row *conflict = find_conflict(builder, hash_repeated(builder->table->rows, i));
        count += conflict != NULL;
        example = example ? example : conflict;
    }
    if (!example)
        return true;
    if (!policy.given) {
        send_warning(builder->warnings, example->loose.place.place,
                     "the key '%.*s' repeats with different values (%zu such in all); the last row "
                     "wins, unless onMultiple says otherwise",
                     SHOWN(row_key(example)), count);
        return true;
    }
    error_set(builder->error, XMLENRICH_ERROR_TABLE, NOWHERE,
              "the key '%.*s' repeats with different values, and onMultiple is fail",
              SHOWN(row_key(example)));
    return fail_at(&example->loose.place, builder->error);
}

static bool finish(const Builder *builder) {
    enum { DEFAULT_SIZE = 10000 };
    Number size = builder->lookup->initial_size;
    if (!hash_build(builder->table->rows, size.given ? size.value : DEFAULT_SIZE))
        return FAIL_MEMORY(builder->error);
    if (hash_rows(builder->table->rows) == 0)
        send_warning(builder->warnings, builder->table->header.place,
                     "the table has no rows with a key, so every lookup will miss");
    return check_repeats(builder);
}

bool table_load(Table *table, const LookupSpec *lookup, const Limits *limits,
                const Warnings *warnings, Error *error) {
    double start = clock_seconds();
    Builder builder = {.table = table, .lookup = lookup, .warnings = warnings, .error = error};
    Load load = {&lookup->source, limits, warnings, {take_header, take_row, &builder}, error};
    bool ok = source_read(&load) && finish(&builder);
    free(builder.unlabelled.items);
    free(builder.values);
    buffer_free(&builder.scratch);
    table->load_seconds = clock_seconds() - start;
    return ok;
}

void table_free(Table *table) {
    hash_free(table->rows);
    free(table->columns.items);
    arena_free(&table->strings);
}
