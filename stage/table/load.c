#include "table/load.h"

#include "source/csv/cells.h"
#include "source/labels.h"
#include "table/index.h"

#include <endian.h>

bool fail_at_row(const RowPlace *where, Error *error) {
    if (error->file[0])
        return false;
    Error plain = *error;
    xmlenrich_code code = plain.code == XMLENRICH_ERROR_LIMIT ? XMLENRICH_ERROR_TABLE : plain.code;
    if (where->row)
        return FAIL(error, code, where->place, "row %zu: %s", where->row, plain.message);
    return FAIL(error, code, where->place, "%s", plain.message);
}

/* A sheet may start in its second column: the default key is the first that has a label. */
static bool find_key(const Header *header, Setting wanted, size_t *cell, Error *error) {
    for (*cell = 0; *cell + 1 < header->count && header->labels[*cell].size == 0;)
        ++*cell;
    return !wanted.text || label_find(header, wanted, cell, error);
}

static bool add_key_cell(Builder *builder, const Header *header, Setting wanted) {
    size_t cell;
    /* A query for each key need not give the key back. */
    Error ignored;
    if (builder->lookup->source.sql.parameters) {
        bool there = wanted.text && label_find(header, wanted, &cell, &ignored);
        return VECTOR_ADD(builder->key_cells, there ? cell : SIZE_MAX) ||
               FAIL_MEMORY(builder->error);
    }
    return find_key(header, wanted, &cell, builder->error) &&
           (VECTOR_ADD(builder->key_cells, cell) || FAIL_MEMORY(builder->error));
}

bool builder_open(Builder *builder, const Header *header) {
    builder->cell_count = header->count;
    FOR_EACH (key, builder->lookup->keys)
        if (!(key->start.text ? add_key_cell(builder, header, key->start) &&
                                    add_key_cell(builder, header, key->end)
                              : add_key_cell(builder, header, key->column)))
            return false;
    builder->hidden =
        index_type_for(builder->lookup) != &exact_index || builder->lookup->table_file.text
            ? VALUE_BOUNDS + 2 * builder->lookup->range_count
            : 0;
    while (builder->stored.count < builder->hidden)
        if (!VECTOR_ADD(builder->stored, (StoredColumn){SIZE_MAX, ""}))
            return FAIL_MEMORY(builder->error);
    size_t cell;
    FOR_EACH (condition, builder->lookup->conditions)
        if (!label_find(header, (Setting){condition->name, condition->place}, &cell,
                        builder->error) ||
            !(VECTOR_ADD(builder->condition_cells, cell) || FAIL_MEMORY(builder->error)))
            return false;
    return key_builder_open(&builder->key_builder, builder->lookup, SIDE_TABLE, builder->error);
}

static bool add_column(Builder *builder, Table *table, Column column) {
    FOR_EACH (earlier, table->columns)
        if (earlier->cell == column.cell)
            return true;
    while (column.value < builder->stored.count &&
           builder->stored.items[column.value].cell != column.cell)
        column.value++;
    table->width = larger(table->width, column.value + 1);
    return ((column.value < builder->stored.count ||
             VECTOR_ADD(builder->stored, (StoredColumn){column.cell, column.label})) &&
            VECTOR_ADD(table->columns, column)) ||
           FAIL_MEMORY(builder->error);
}

static bool add_by_default(Builder *builder, Table *table, size_t cell) {
    FOR_EACH (key_cell, builder->key_cells)
        if (*key_cell == cell)
            return true;
    Slice label = table->header->labels[cell];
    if (label.size == 0)
        return VECTOR_ADD(builder->unlabelled, cell) || FAIL_MEMORY(builder->error);
    return add_column(builder, table, (Column){label.data, NULL, cell, 0});
}

bool builder_add_table(Builder *builder, Table *table) {
    table->key_cell = smaller(builder->key_cells.items[0], table->header->count - 1);
    FOR_EACH (spec, table->lookup->columns) {
        Column column = {spec->label.text, spec->fallback.text, 0, 0};
        if (!label_find(table->header, spec->label, &column.cell, builder->error) ||
            !add_column(builder, table, column))
            return false;
    }
    bool all = table->lookup->columns.count == 0 && table->lookup->implied.value == IMPLIED_ALL;
    for (size_t cell = 0; all && cell < table->header->count; cell++)
        if (!add_by_default(builder, table, cell))
            return false;
    return true;
}

bool builder_start(Builder *builder) {
    builder->texts =
        calloc(builder->key_cells.count + builder->stored.count, sizeof *builder->texts);
    builder->rows = builder->texts ? hash_new(builder->stored.count) : NULL;
    return builder->rows || FAIL_MEMORY(builder->error);
}

static Slice value_of(const Builder *builder, Slice cell) {
    return builder->lookup->trim.value ? text_trim(cell) : cell;
}

static bool meets_conditions(Builder *builder, const Slice *cells) {
    for (size_t i = 0; i < builder->condition_cells.count; i++) {
        Slice wanted = slice_of(builder->lookup->conditions.items[i].value);
        builder->left.size = builder->right.size = 0;
        text_add_normalised(&builder->left, value_of(builder, wanted), FORM_NFC);
        text_add_normalised(&builder->right,
                            value_of(builder, cells[builder->condition_cells.items[i]]), FORM_NFC);
        if (!slice_equal(buffer_slice(&builder->left), buffer_slice(&builder->right)))
            return false;
    }
    return true;
}

static bool check_unlabelled(Builder *builder, const Slice *cells, const RowPlace *place) {
    FOR_EACH (cell, builder->unlabelled) {
        if (!cell_is_filled(cells[*cell]))
            continue;
        if (*cell < builder->key_cells.items[0] && !builder->lookup->keys.items->column.text &&
            !builder->lookup->range_count)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "column %zu has values but no label, so it is not clear which is the "
                              "key; name it in keyColumn (-k), where this one is column%zu",
                              *cell + 1, *cell + 1);
        send_warning(
            builder->warnings, place->place,
            "column %zu has values but no label, and is left out; valueMap (-v) can name it "
            "as column%zu",
            *cell + 1, *cell + 1);
        builder->unlabelled.count = 0;
        break;
    }
    return true;
}

static bool gather_values(const Builder *builder, const Slice *cells, bool checked, Slice *values) {
    for (size_t i = builder->hidden; i < builder->stored.count; i++) {
        Slice value = value_of(builder, cells[builder->stored.items[i].cell]);
        size_t bad = checked ? value.size : text_find_non_xml(value);
        if (bad < value.size)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "the column '%s' holds the character U+%04X, which XML cannot hold",
                              builder->stored.items[i].label, (unsigned)text_next(value, &bad));
        values[i] = value;
    }
    return true;
}

__attribute__((noinline)) static bool gather_hidden(Builder *builder, Slice *values) {
    uint32_t position = htole32((uint32_t)builder->position);
    values[VALUE_POSITION] = (Slice){
        arena_copy(&builder->key_builder.made, (Slice){(const char *)&position, sizeof position}),
        sizeof position};
    for (size_t range = 0; range < builder->lookup->range_count; range++) {
        const Slice *texts = builder->texts + builder->key_builder.count + 2 * range;
        Slice *bounds = values + VALUE_BOUNDS + 2 * range;
        if (!key_builder_make_bound(&builder->key_builder, range, texts[0], &bounds[0],
                                    builder->error) ||
            !key_builder_make_bound(&builder->key_builder, range, texts[1], &bounds[1],
                                    builder->error))
            return false;
        if (bounds[1].size && slice_compare(bounds[0], bounds[1]) > 0)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "the range from '%.*s' to '%.*s' is reversed", SHOWN(texts[0]),
                              SHOWN(texts[1]));
    }
    return values[VALUE_POSITION].data || FAIL_MEMORY(builder->error);
}

/* A pattern may pick one key twice from a cell, but the row is still only one. */
static bool is_repeat(const Slices *keys, size_t index) {
    enum { LOOK_BACK = 1000 };
    for (size_t i = index - smaller(index, LOOK_BACK); i < index; i++)
        if (slice_equal(keys->items[i], keys->items[index]))
            return true;
    return false;
}

static bool keep_row(Builder *builder, Slice key, const Slice *cells, const RowPlace *place) {
    Slice *values = builder->texts + builder->key_cells.count;
    if (!gather_values(builder, cells, place->traits & ROW_SUITS_XML, values) ||
        (builder->hidden && !gather_hidden(builder, values)))
        return false;
    if (builder->position++ == UINT32_MAX)
        return FAIL_TABLE(builder->error, NOWHERE, "a table can have no more than %u rows",
                          UINT32_MAX);
    const KeyedRowSink *row_sink = &builder->row_sink;
    return row_sink->take
               ? row_sink->take(row_sink->context, key, values, builder->stored.count, place)
               : hash_add(builder->rows, key, values, place) || FAIL_MEMORY(builder->error);
}

/* The row's first filled cell, or an empty one. */
static Slice first_filled(const Builder *builder, const Slice *cells) {
    for (size_t i = 0; i < builder->cell_count; i++)
        if (cell_is_filled(cells[i]))
            return cells[i];
    return SLICE("");
}

/* A row gives no key either if a part of its key is empty, or if tablePattern passes it over. */
static void note_keyless(Builder *builder, const Slice *cells, const RowPlace *place) {
    size_t parts = builder->key_builder.count;
    Slice filled = first_filled(builder, cells);
    if (filled.size && cells_count_filled(builder->texts, parts) < parts)
        sightings_add(&builder->found.keyless, filled, place);
}

static bool has_bound(const Builder *builder) {
    return cells_filled_width(builder->texts + builder->key_builder.count,
                              2 * builder->lookup->range_count) > 0;
}

/* Decides on a row of a range table that has no bound. */
static bool add_unbounded(Builder *builder, Slice key, const Slice *cells, const RowPlace *place) {
    bool is_stated = builder->lookup->on_multiple.given;
    Slice filled = first_filled(builder, cells);
    if (filled.size == 0)
        return true;
    bool has_exact_key = builder->key_builder.count > 0;
    bool would_win =
        builder->position && is_stated && builder->lookup->on_multiple.value == MULTIPLE_LAST;
    if (!has_exact_key && (place->traits & ROW_MAY_BE_NOTE) &&
        unbounded_is_note(filled, would_win)) {
        sightings_add(&builder->found.notes, filled, place);
        return true;
    }
    if (!is_stated && !has_exact_key)
        return unbounded_fail(builder->error);
    if (!is_stated && !unbounded_add(&builder->unbounded, key, place))
        return FAIL_MEMORY(builder->error);
    return keep_row(builder, key, cells, place);
}

__attribute__((noinline)) static bool keep_under_each_key(Builder *builder, const Slice *cells,
                                                          const RowPlace *place) {
    const Slices *keys = &builder->key_builder.keys;
    if (keys->items[0].size == 0)
        note_keyless(builder, cells, place);
    bool is_unbounded = builder->lookup->range_count && !has_bound(builder);
    for (size_t i = 0; i < keys->count; i++) {
        Slice key = keys->items[i];
        if (key.size == 0 || is_repeat(keys, i))
            continue;
        if (is_unbounded ? !add_unbounded(builder, key, cells, place)
                         : !keep_row(builder, key, cells, place))
            return false;
    }
    return true;
}

static bool add_row(Builder *builder, const Slice *cells, const RowPlace *place) {
    const Slices *keys = &builder->key_builder.keys;
    key_builder_clear(&builder->key_builder);
    if (builder->lookup->source.sql.parameters)
        return !builder->row_sink.take || keep_row(builder, SLICE(""), cells, place);
    for (size_t i = 0; i < builder->key_cells.count; i++)
        builder->texts[i] = cells[builder->key_cells.items[i]];
    if (!check_unlabelled(builder, cells, place) ||
        !key_builder_add(&builder->key_builder, builder->texts, builder->error))
        return false;
    for (size_t i = 0; i < builder->key_builder.count; i++)
        if (may_be_mangled_number(builder->texts[i]))
            row_warnings_check_key(&builder->found, &builder->lookup->keys.items[i],
                                   builder->texts[i], place);
    if (keys->count == 1 && keys->items->size && !builder->lookup->range_count)
        return keep_row(builder, *keys->items, cells, place);
    return keep_under_each_key(builder, cells, place);
}

/* After add_row has failed: skips a row that looks like a note, if its key or a bound was at fault.
 */
__attribute__((noinline)) static bool skip_as_note(Builder *builder, const Slice *cells,
                                                   const RowPlace *place) {
    if (!(place->traits & ROW_MAY_BE_NOTE) || builder->error->code != XMLENRICH_ERROR_TABLE)
        return false;
    Slice lead = first_filled(builder, cells);
    bool lead_is_key = false;
    FOR_EACH (cell, builder->key_cells)
        lead_is_key |= cells[*cell].data == lead.data && cells[*cell].size;
    bool is_typed = builder->lookup->match->spell_key != NULL;
    FOR_EACH (key, builder->lookup->keys)
        is_typed |= key->type.value != KEY_TEXT;
    if (!lead_is_key || !is_typed)
        return false;
    *builder->error = (Error){0};
    sightings_add(&builder->found.notes, lead, place);
    return true;
}

bool builder_add_row(Builder *builder, const Slice *cells, const RowPlace *place) {
    bool wanted = meets_conditions(builder, cells);
    if (builder->left.failed || builder->right.failed)
        return FAIL_MEMORY(builder->error);
    return !wanted || add_row(builder, cells, place) || skip_as_note(builder, cells, place) ||
           fail_at_row(place, builder->error);
}

bool builder_check(const Builder *builder) {
    const RowPlace *place = unbounded_find_overlap(&builder->unbounded, builder->rows);
    if (!place)
        return true;
    unbounded_fail(builder->error);
    return fail_at_row(place, builder->error);
}

void builder_free(Builder *builder) {
    key_builder_close(&builder->key_builder);
    free(builder->key_cells.items);
    free(builder->condition_cells.items);
    free(builder->stored.items);
    free(builder->unlabelled.items);
    free(builder->texts);
    unbounded_free(&builder->unbounded);
    buffer_free(&builder->left);
    buffer_free(&builder->right);
}
