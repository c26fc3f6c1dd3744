#include "source/json/json_rows.h"

#include "base/json_text.h"
#include "base/text.h"

static Error *error_of(const JsonRows *rows) {
    return rows->rows.read->error;
}

static bool rows_are_lists(const JsonRows *rows) {
    return rows->row_kind == EVENT_LIST && rows->shape.kind != SHAPE_DICTIONARY;
}

/* Puts `text` under the current label. A row may repeat a label, but not with another value. */
static bool set_cell(JsonRows *rows, Slice text, JsonEventKind kind) {
    if (rows->label.failed)
        return FAIL_MEMORY(error_of(rows));
    GatheredColumn *column = gathered_rows_column(&rows->rows, buffer_slice(&rows->label));
    if (!column)
        return false;
    column->has_typed |= kind == EVENT_LITERAL;
    column->has_text |= kind == EVENT_STRING && text.size && !rows->in_header;
    if (column->cell.size == 0)
        return gathered_rows_append(&rows->rows, column, text);
    Slice earlier = buffer_slice(&column->cell);
    return text.size == 0 || slice_equal(earlier, text) ||
           FAIL_TABLE(error_of(rows), json_parser_place(&rows->parser),
                      "this row has '%.*s' twice, as '%.*s' and as '%.*s'", SHOWN(column->label),
                      SHOWN(earlier), SHOWN(text));
}

static void set_label(JsonRows *rows, Slice label) {
    rows->label.size = 0;
    buffer_add(&rows->label, label);
}

static void list_cell_add(ListCell *list, const JsonEvent *event) {
    if (list->needs_comma && event->kind <= EVENT_NAME) {
        buffer_add_byte(&list->json, ',');
        buffer_add_byte(&list->joined, LIST_SEPARATOR);
    }
    if (event->kind == EVENT_STRING || event->kind == EVENT_NAME)
        json_text_add_string(&list->json, event->text);
    else
        buffer_add(&list->json, event->text);
    if (event->kind == EVENT_NAME)
        buffer_add_byte(&list->json, ':');
    if (event->kind == EVENT_STRING || event->kind == EVENT_LITERAL)
        buffer_add(&list->joined, event->text);
    list->needs_comma = json_event_ends_value(event);
    list->is_nested |= event->depth > list->depth && !list->needs_comma;
}

static bool take_in_list(JsonRows *rows, const JsonEvent *event) {
    ListCell *list = &rows->list;
    const Limits *limits = rows->rows.read->limits;
    if (!list->is_open) {
        list->json.size = list->joined.size = 0;
        *list = (ListCell){.depth = event->depth, .joined = list->joined, .json = list->json};
    }
    list_cell_add(list, event);
    if (list->json.failed || list->joined.failed)
        return FAIL_MEMORY(error_of(rows));
    Slice text = buffer_slice(list->is_nested ? &list->json : &list->joined);
    if (text.size > limits->of[LIMIT_CELL])
        return FAIL_LIMIT(limits, LIMIT_CELL, "this list", json_parser_place(&rows->parser),
                          error_of(rows));
    list->is_open = event->kind != EVENT_LIST_END || event->depth > list->depth;
    return list->is_open || set_cell(rows, text, EVENT_STRING);
}

static void take_name(JsonRows *rows, Slice name) {
    rows->label.size = VECTOR_LAST(rows->prefixes);
    /* In a dictionary, the label "key" belongs to the names of the rows. */
    if (rows->label.size == 0 && rows->shape.kind == SHAPE_DICTIONARY && slice_is(name, "key"))
        buffer_add_text(&rows->label, "value.");
    buffer_add(&rows->label, name);
}

/* Takes an event of a value whose label has been set. */
static bool take_in_value(JsonRows *rows, const JsonEvent *event) {
    if (rows->list.is_open || event->kind == EVENT_LIST)
        return take_in_list(rows, event);
    switch (event->kind) {
    case EVENT_NAME:
        take_name(rows, event->text);
        return true;
    case EVENT_OBJECT:
        if (event->depth == rows->row_depth)
            rows->label.size = 0;
        else
            buffer_add_byte(&rows->label, '.');
        return VECTOR_ADD(rows->prefixes, rows->label.size) || FAIL_MEMORY(error_of(rows));
    case EVENT_OBJECT_END:
        rows->prefixes.count--;
        return true;
    case EVENT_NULL:
        return event->depth == rows->row_depth || set_cell(rows, SLICE(""), EVENT_NULL);
    default:
        return set_cell(rows, event->text, event->kind);
    }
}

static void label_by_position(JsonRows *rows) {
    set_label(rows, SLICE("column"));
    json_text_add_count(&rows->label, ++rows->position);
}

/* Keeps the cells of the row that has just ended as labels, and not as a row. */
static bool keep_as_labels(JsonRows *rows) {
    FOR_EACH (column, rows->rows.named) {
        Buffer *cell = &(*column)->cell;
        Slice label = {arena_copy(&rows->rows.arena, buffer_slice(cell)), cell->size};
        if (!label.data || !VECTOR_ADD(rows->labels, label))
            return FAIL_MEMORY(error_of(rows));
        cell->size = 0;
    }
    rows->in_header = false;
    return true;
}

static bool take_in_list_row(JsonRows *rows, const JsonEvent *event) {
    if (event->depth == rows->row_depth)
        return true;
    if (event->depth == rows->row_depth + 1 && json_event_starts_value(event)) {
        label_by_position(rows);
        rows->in_header &= event->kind == EVENT_STRING;
        if (rows->labels.count && rows->position > rows->labels.count && event->kind != EVENT_NULL)
            return FAIL_TABLE(error_of(rows), rows->rows.place,
                              "this list has more items than the %zu labels in the first",
                              rows->labels.count);
    }
    return take_in_value(rows, event);
}

static const char *sort_of(JsonEventKind kind) {
    if (kind == EVENT_OBJECT)
        return "an object";
    return kind == EVENT_LIST ? "a list" : "a plain value";
}

/* A row of a list or of JSON Lines starts. All must be of one sort. */
static bool start_item(JsonRows *rows, const JsonEvent *event) {
    rows->rows.place = json_parser_place(&rows->parser);
    JsonEventKind kind = event->kind == EVENT_LITERAL ? EVENT_STRING : event->kind;
    if (rows->row_kind != EVENT_NULL && rows->row_kind != kind)
        return FAIL_TABLE(error_of(rows), rows->rows.place,
                          "this is %s, but each row before it is %s", sort_of(kind),
                          sort_of(rows->row_kind));
    rows->in_header = kind == EVENT_LIST && rows->row_kind == EVENT_NULL &&
                      rows->rows.read->spec->file.has_labels.value && !rows->shape.has_other_list;
    rows->row_kind = kind;
    rows->position = 0;
    set_label(rows, SLICE("key"));
    return true;
}

static bool start_member(JsonRows *rows, Slice name) {
    rows->rows.place = json_parser_place(&rows->parser);
    set_label(rows, SLICE("key"));
    bool ok = set_cell(rows, name, EVENT_STRING);
    set_label(rows, SLICE("value"));
    return ok;
}

static bool take_in_table(JsonRows *rows, const JsonEvent *event) {
    bool is_edge = event->depth == rows->row_depth;
    if (is_edge && event->kind == EVENT_NAME)
        return start_member(rows, event->text);
    if (is_edge && rows->shape.kind != SHAPE_DICTIONARY && json_event_starts_value(event)) {
        if (event->kind == EVENT_NULL)
            return true;
        if (!start_item(rows, event))
            return false;
    }
    if (!(rows_are_lists(rows) ? take_in_list_row(rows, event) : take_in_value(rows, event)))
        return false;
    if (!is_edge || !json_event_ends_value(event))
        return true;
    return rows->in_header ? keep_as_labels(rows) : gathered_rows_end_row(&rows->rows);
}

static bool take_event(void *context, const JsonEvent *event) {
    JsonRows *rows = context;
    if (rows->in_table && event->depth >= rows->row_depth)
        return take_in_table(rows, event);
    /* Lists may follow one another, as the pages of an API's answer do. */
    bool is_further = event->depth == 0 && event->serial > 1 && json_event_starts_value(event);
    if (is_further && (event->kind != EVENT_LIST || rows->shape.kind != SHAPE_LIST))
        return FAIL_TABLE(error_of(rows), json_parser_place(&rows->parser),
                          "the table has ended, but %s follows it", sort_of(event->kind));
    rows->in_table = is_further || event->serial == rows->shape.serial;
    rows->row_depth = event->depth + 1;
    return true;
}

void json_rows_init(JsonRows *rows, const SourceRead *read, Place start, JsonShape shape) {
    *rows = (JsonRows){.shape = shape,
                       .rows = {.read = read, .place = start},
                       .in_table = shape.kind == SHAPE_LINES};
    json_parser_init(&rows->parser, read, start, take_event, rows);
}

static const char *advice_for(const JsonRows *rows) {
    if (rows->shape.kind == SHAPE_DICTIONARY)
        return "; each member of the JSON object is a row, so if the object is itself one row, put "
               "[ ] around it or name the file .jsonl";
    bool is_unlabelled = rows_are_lists(rows) && !rows->rows.read->spec->file.has_labels.value;
    return is_unlabelled ? "; if the first list holds the labels, set hasColumnLabels to true" : "";
}

bool json_rows_send(JsonRows *rows) {
    GatheredRows *gathered = &rows->rows;
    Place place = {.file = gathered->place.file};
    if (gathered->columns.count == 0)
        return FAIL_TABLE(error_of(rows), place, "the table is empty: its JSON has no %s",
                          gathered->count ? "values" : "rows");
    for (size_t i = 0; rows->labels.count && i < gathered->columns.count; i++)
        gathered->columns.items[i]->label =
            i < rows->labels.count ? rows->labels.items[i] : SLICE("");
    return gathered_rows_send(gathered,
                              (Header){.numbered = rows_are_lists(rows) && rows->labels.count == 0,
                                       .place = place,
                                       .advice = advice_for(rows)});
}

void json_rows_free(JsonRows *rows) {
    json_parser_free(&rows->parser);
    gathered_rows_free(&rows->rows);
    buffer_free(&rows->label);
    buffer_free(&rows->list.joined);
    buffer_free(&rows->list.json);
    free(rows->prefixes.items);
    free(rows->labels.items);
}
