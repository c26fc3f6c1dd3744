#include "table/builder.h"

#include "source/csv/cells.h"
#include "source/csv/heading.h"
#include "source/labels.h"
#include "table/float_keys.h"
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

void table_builder_init(TableBuilder *builder, const LookupSpec *lookup, const Warnings *warnings,
                        KeyedRowSink row_sink, Error *error) {
    *builder = (TableBuilder){
        .lookup = lookup, .warnings = warnings, .error = error, .row_sink = row_sink};
}

static bool add_key_cell(TableBuilder *builder, const Header *header, Setting wanted) {
    size_t cell = 0;
    Error ignored;
    if (builder->lookup->source.sql.parameters) {
        /* A query for each key need not give the key back. */
        if (!wanted.text || !label_find(header, wanted, &cell, &ignored))
            cell = SIZE_MAX;
    } else if (!wanted.text) {
        /* A sheet may start in its second column: the default key is the first that has a label. */
        while (cell + 1 < header->count && header->labels[cell].size == 0)
            cell++;
    } else if (!label_find(header, wanted, &cell, builder->error)) {
        return false;
    }
    return VECTOR_ADD(builder->key_cells, cell) || FAIL_MEMORY(builder->error);
}

/* The two columns of a range are taken as one. */
static void set_typings(TableBuilder *builder, const Header *header) {
    const size_t *cell = builder->key_cells.items;
    FOR_EACH (part, builder->key_builder.parts) {
        bool has_text = false, has_typed = false;
        for (const size_t *end = cell + (part->spec->start.text ? 2 : 1); cell < end; cell++) {
            ColumnTyping typing =
                header->typings && *cell < header->count ? header->typings[*cell] : TYPING_TEXT;
            has_text |= typing != TYPING_TYPED;
            has_typed |= typing != TYPING_TEXT;
        }
        part->typing = column_typing(has_text, has_typed);
    }
}

bool table_builder_set_header(TableBuilder *builder, const Header *header) {
    builder->cell_count = header->count;
    if (!(builder->uses = calloc(header->count + 1, sizeof *builder->uses)))
        return FAIL_MEMORY(builder->error);
    const LookupSpec *lookup = builder->lookup;
    builder->float_parts = float_keys_possible(lookup);
    FOR_EACH (key, lookup->keys) {
        if (!add_key_cell(builder, header, key->start.text ? key->start : key->column))
            return false;
        if (key->start.text &&
            !add_key_cell(builder, header, key->end.text ? key->end : key->start))
            return false;
    }
    if (index_type_for(lookup) != &exact_index || lookup->table_file.text)
        builder->index_values = VALUE_BOUNDS + 2 * lookup->range_count;
    while (builder->stored.count < builder->index_values)
        if (!VECTOR_ADD(builder->stored, (StoredColumn){SIZE_MAX, ""}))
            return FAIL_MEMORY(builder->error);
    if (!row_filter_open(&builder->filter, lookup, header, builder->error) ||
        !key_builder_open(&builder->key_builder, lookup, SIDE_TABLE, builder->error))
        return false;
    set_typings(builder, header);
    return true;
}

static bool add_column(TableBuilder *builder, Table *table, Column column) {
    CellUse *use = &builder->uses[column.cell];
    if (use->table == table)
        return true;
    bool is_new = !use->table;
    column.value = is_new ? builder->stored.count : use->value;
    *use = (CellUse){column.value, table};
    table->width = larger(table->width, column.value + 1);
    if (is_new && !VECTOR_ADD(builder->stored, (StoredColumn){column.cell, column.label}))
        return FAIL_MEMORY(builder->error);
    return VECTOR_ADD(table->columns, column) || FAIL_MEMORY(builder->error);
}

static bool add_by_default(TableBuilder *builder, Table *table, size_t cell) {
    FOR_EACH (key_cell, builder->key_cells)
        if (*key_cell == cell)
            return true;
    Slice label = table->header->labels[cell];
    if (label.size == 0)
        return VECTOR_ADD(builder->unlabelled, cell) || FAIL_MEMORY(builder->error);
    return add_column(builder, table, (Column){label.data, .cell = cell, .is_implied = true});
}

bool table_builder_add_table(TableBuilder *builder, Table *table) {
    table->key_cell = smaller(builder->key_cells.items[0], table->header->count - 1);
    bool all = spec_takes_all_columns(table->lookup);
    for (size_t cell = 0; all && cell < table->header->count; cell++)
        if (!add_by_default(builder, table, cell))
            return false;
    FOR_EACH (label, table->lookup->labels) {
        Column column = {.label = label->text};
        if (!label_find_indexed(table->header, table->label_index, *label, &column.cell,
                                builder->error) ||
            !add_column(builder, table, column))
            return false;
    }
    return true;
}

bool table_builder_start(TableBuilder *builder) {
    builder->texts =
        calloc(builder->key_cells.count + builder->stored.count, sizeof *builder->texts);
    builder->rows = builder->texts ? hash_new(builder->stored.count) : NULL;
    return builder->rows || FAIL_MEMORY(builder->error);
}

/* The signs that only a rule would have: a glob's wildcards, or a regular expression's syntax. */
static bool looks_like_rule(Slice label) {
    for (size_t i = 0; i < label.size; i++)
        if (label.data[i] && strchr("*?[\\^$|+", label.data[i]))
            return true;
    return false;
}

bool table_builder_note_header(TableBuilder *builder, Table *table, Arena *arena) {
    const LookupSpec *lookup = table->lookup;
    const Header *header = table->header;
    if (header->numbered || !source_is_csv(&lookup->source))
        return true;
    table->header_key = SLICE("");
    Slice label = header->labels[table->key_cell];
    /* Whoever names the key's column knows that there is a header. */
    if (lookup->keys.items->column.text || lookup->range_count || heading_is_usual_label(label))
        return true;
    if (lookup_has_rules(lookup) && looks_like_rule(label))
        send_warning(builder->warnings, header->place,
                     "'%.*s' is taken for a label, but looks like a rule; if the table has no "
                     "header, set hasColumnLabels to false (%s)",
                     SHOWN(label), SETTING("no-header"));
    KeyBuilder *key_builder = &builder->key_builder;
    Error error = {0};
    key_builder_clear(key_builder);
    if (key_builder->count != 1 || !key_builder_add_any(key_builder, &label, &error))
        return error.code != XMLENRICH_ERROR_MEMORY || FAIL_MEMORY(builder->error);
    Slice key = key_builder->keys.items[0];
    if (key.size == 0)
        return true;
    table->header_key = (Slice){arena_copy(arena, key), key.size};
    table->header_is_prefix = lookup->match->compiled_search == SEARCH_LONGEST_PREFIX;
    return table->header_key.data || FAIL_MEMORY(builder->error);
}

static Slice value_of(const TableBuilder *builder, Slice cell) {
    return builder->lookup->trim.value ? text_trim(cell) : cell;
}

static bool check_unlabelled(TableBuilder *builder, const Slice *cells, const RowPlace *place) {
    FOR_EACH (cell, builder->unlabelled) {
        if (!cell_is_filled(cells[*cell]))
            continue;
        if (*cell < builder->key_cells.items[0] && !builder->lookup->keys.items->column.text &&
            !builder->lookup->range_count)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "column %zu has values but no label, so it is not clear which is the "
                              "key; name it in keyColumn (%s), where this one is column%zu",
                              *cell + 1, SHORT_SETTING("key"), *cell + 1);
        send_warning(
            builder->warnings, place->place,
            "column %zu has values but no label, and is left out; valueMap (%s) can name it "
            "as column%zu",
            *cell + 1, SHORT_SETTING("values"), *cell + 1);
        builder->unlabelled.count = 0;
        break;
    }
    return true;
}

static bool gather_values(const TableBuilder *builder, const Slice *cells, bool suits_xml,
                          Slice *values) {
    for (size_t i = builder->index_values; i < builder->stored.count; i++) {
        Slice value = value_of(builder, cells[builder->stored.items[i].cell]);
        size_t bad = suits_xml ? value.size : text_find_non_xml(value);
        if (bad < value.size)
            return FAIL_TABLE(builder->error, NOWHERE,
                              "the column '%s' holds the character U+%04X, which XML cannot hold",
                              builder->stored.items[i].label, (unsigned)text_next(value, &bad));
        values[i] = value;
    }
    return true;
}

__attribute__((noinline)) static bool gather_index_values(TableBuilder *builder, Slice *values) {
    uint32_t position = htole32((uint32_t)builder->row_count);
    values[VALUE_POSITION] = (Slice){
        arena_copy(&builder->key_builder.made, (Slice){(const char *)&position, sizeof position}),
        sizeof position};
    for (size_t range = 0; range < builder->lookup->range_count; range++) {
        const Slice *texts = builder->texts + builder->key_builder.count + 2 * range;
        Slice *bounds = values + VALUE_BOUNDS + 2 * range;
        Slice end = range_key_at(builder->lookup, range)->end.text ? texts[1] : SLICE("");
        if (!key_builder_make_bound(&builder->key_builder, range, texts[0], &bounds[0],
                                    builder->error) ||
            !key_builder_make_bound(&builder->key_builder, range, end, &bounds[1], builder->error))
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

/* A regular expression fits more keys once it is trimmed, which a glob does not. */
__attribute__((noinline)) static bool note_rule(TableBuilder *builder, const RowPlace *place) {
    const KeyPart *part = &VECTOR_LAST(builder->key_builder.parts);
    if (builder->lookup->match == &regex_index && !builder->lookup->trim.given &&
        !part->spec->trim.given && !part->pattern && part->texts.count) {
        Slice cell = part->nodes.items[0];
        if (key_part_trim(&builder->key_builder, part, cell).size < cell.size)
            suspect_rows_add(&builder->row_warnings.trimmed, cell, place);
    }
    return VECTOR_ADD(builder->rule_places, *place);
}

static bool keep_row(TableBuilder *builder, Slice key, const Slice *cells, const RowPlace *place) {
    Slice *values = builder->texts + builder->key_cells.count;
    if (!gather_values(builder, cells, place->traits & ROW_SUITS_XML, values) ||
        (builder->index_values && !gather_index_values(builder, values)))
        return false;
    if (builder->row_count++ == UINT32_MAX)
        return FAIL_TABLE(builder->error, NOWHERE, "a table can have no more than %u rows",
                          UINT32_MAX);
    if (builder->index_values && lookup_has_rules(builder->lookup) && !note_rule(builder, place))
        return FAIL_MEMORY(builder->error);
    const KeyedRowSink *row_sink = &builder->row_sink;
    if (row_sink->take)
        return row_sink->take(row_sink->context, key, values, builder->stored.count, place);
    return hash_add(builder->rows, key, values, place) || FAIL_MEMORY(builder->error);
}

/* The row's first filled cell, or an empty one. */
static Slice first_filled(const TableBuilder *builder, const Slice *cells) {
    for (size_t i = 0; i < builder->cell_count; i++)
        if (cell_is_filled(cells[i]))
            return cells[i];
    return SLICE("");
}

/* A row that has no key is suspect if a key cell is empty, but not if tablePattern rejected it. */
static void note_keyless(TableBuilder *builder, const Slice *cells, const RowPlace *place) {
    size_t parts = builder->key_builder.count;
    Slice filled = first_filled(builder, cells);
    if (filled.size && cells_count_filled(builder->texts, parts) < parts)
        suspect_rows_add(&builder->row_warnings.keyless, filled, place);
}

/* Whether the one filled cell of an unbounded row is a note, and not a name for all other values.
 * `would_win` says that the row would replace the ones above it. */
static bool unbounded_is_note(Slice cell, bool would_win) {
    static const char *const catch_alls[] = {"any",      "all other", "other", "everything",
                                             "anything", "out of",    NULL};
    cell = text_trim(cell);
    size_t words = cell_count_words(cell);
    if (cell_ends_with(cell, ":") || (words > 1 && would_win))
        return true;
    return words > 2 && !cell_leading_word(cell, catch_alls);
}

static bool fail_unbounded(Error *error) {
    return FAIL_TABLE(error, NOWHERE,
                      "this row has no bound at all, so it would overlap every other range; remove "
                      "it if it is a note, or set onMultiple to say which row wins");
}

/* Keeps, skips or refuses a row of a range table that has no bound. */
static bool add_unbounded(TableBuilder *builder, Slice key, const Slice *cells,
                          const RowPlace *place) {
    /* Where no range has an end, any row that has a start outranks this one. */
    bool is_outranked = count_endless_ranges(builder->lookup) == builder->lookup->range_count;
    bool may_overlap = builder->lookup->on_multiple.given || is_outranked;
    Slice filled = first_filled(builder, cells);
    if (filled.size == 0)
        return true;
    bool has_exact_key = builder->key_builder.count > 0;
    bool would_win = builder->row_count && may_overlap && !is_outranked &&
                     builder->lookup->on_multiple.value == MULTIPLE_LAST;
    if (!has_exact_key && (place->traits & ROW_MAY_BE_NOTE) &&
        unbounded_is_note(filled, would_win)) {
        suspect_rows_add(&builder->row_warnings.notes, filled, place);
        return true;
    }
    if (!may_overlap && !has_exact_key)
        return fail_unbounded(builder->error);
    if (!may_overlap) {
        Slice copy = {arena_copy(&builder->unbounded_keys, key), key.size};
        if (!copy.data || !VECTOR_ADD(builder->unbounded, (UnboundedRow){copy, *place}))
            return FAIL_MEMORY(builder->error);
    }
    return keep_row(builder, key, cells, place);
}

__attribute__((noinline)) static bool keep_under_each_key(TableBuilder *builder, const Slice *cells,
                                                          const RowPlace *place) {
    const Slices *keys = &builder->key_builder.keys;
    if (keys->items[0].size == 0)
        note_keyless(builder, cells, place);
    const Slice *bounds = builder->texts + builder->key_builder.count;
    size_t bound_count = 2 * builder->lookup->range_count;
    bool is_unbounded = bound_count && cells_filled_width(bounds, bound_count) == 0;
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

static bool add_row(TableBuilder *builder, const Slice *cells, const RowPlace *place) {
    const Slices *keys = &builder->key_builder.keys;
    key_builder_clear(&builder->key_builder);
    if (builder->cell_index &&
        !cell_index_add_row(builder->cell_index, cells, builder->key_cells.items))
        return FAIL_MEMORY(builder->error);
    if (builder->lookup->source.sql.parameters)
        return !builder->row_sink.take || keep_row(builder, SLICE(""), cells, place);
    if (builder->lookup->match_empty.value && first_filled(builder, cells).size == 0)
        return true;
    for (size_t i = 0; i < builder->key_cells.count; i++)
        builder->texts[i] = cells[builder->key_cells.items[i]];
    if (!check_unlabelled(builder, cells, place) ||
        !key_builder_add(&builder->key_builder, builder->texts, builder->error))
        return false;
    for (size_t i = 0; i < builder->key_builder.count; i++)
        if (may_be_mangled_number(builder->texts[i]))
            row_warnings_check_key(&builder->row_warnings, &builder->lookup->keys.items[i],
                                   builder->texts[i], place);
    if (keys->count == 1 && keys->items->size && !builder->lookup->range_count)
        return keep_row(builder, *keys->items, cells, place);
    return keep_under_each_key(builder, cells, place);
}

/* After add_row has failed on a key or a bound: skips the row if it looks like a note. */
__attribute__((noinline)) static bool skip_as_note(TableBuilder *builder, const Slice *cells,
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
    suspect_rows_add(&builder->row_warnings.notes, lead, place);
    return true;
}

bool table_builder_add_row(TableBuilder *builder, const Slice *cells, const RowPlace *place) {
    bool wanted = true;
    if (builder->float_parts)
        builder->float_parts =
            float_keys_narrow(builder->float_parts, cells, builder->key_cells.items);
    if (builder->filter.tests.count && !row_filter_test(&builder->filter, cells, place, &wanted,
                                                        &builder->row_warnings, builder->error))
        return builder->error->code != XMLENRICH_ERROR_MEMORY && fail_at_row(place, builder->error);
    if (!wanted || add_row(builder, cells, place) || skip_as_note(builder, cells, place))
        return true;
    return fail_at_row(place, builder->error);
}

bool table_builder_check(const TableBuilder *builder) {
    FOR_EACH (row, builder->unbounded) {
        Rows rows = hash_find(builder->rows, row->key);
        if (rows.first != rows.last) {
            fail_unbounded(builder->error);
            return fail_at_row(&row->place, builder->error);
        }
    }
    return true;
}

void table_builder_free(TableBuilder *builder) {
    key_builder_close(&builder->key_builder);
    free(builder->key_cells.items);
    row_filter_close(&builder->filter);
    free(builder->stored.items);
    free(builder->uses);
    free(builder->unlabelled.items);
    free(builder->texts);
    free(builder->unbounded.items);
    free(builder->rule_places.items);
    arena_free(&builder->unbounded_keys);
}
