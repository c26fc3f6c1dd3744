/* In the spool a row is a RecordHead, and then for each filled cell its column's index, its size
 * and its bytes. The two numbers take seven bits a byte, low bits first. */
#include "source/gathered_rows.h"

#include "base/text.h"

enum { MAX_LABEL_SIZE = 4096, CELLS_PER_VALUE = 100, MORE_BITS = 0x80 };

typedef struct {
    size_t size; /* of the record, this head included */
    size_t line, column;
} RecordHead;

/* Gives `column` a copy of `label`, and makes it the one that is found by that label. */
static bool index_label(GatheredRows *rows, GatheredColumn *column, Slice label) {
    column->label = (Slice){arena_copy(&rows->arena, label), label.size};
    rows->indexes = rows->indexes ? rows->indexes : json_object();
    return (column->label.data &&
            json_object_set_new_nocheck(rows->indexes, column->label.data,
                                        json_integer((json_int_t)column->index)) == 0) ||
           FAIL_MEMORY(rows->read->error);
}

bool gathered_rows_check_label(const GatheredRows *rows, Slice label) {
    if (label.size > MAX_LABEL_SIZE)
        return FAIL_TABLE(rows->read->error, rows->place,
                          "this row has a name of more than %d bytes, with those around it",
                          MAX_LABEL_SIZE);
    if (memchr(label.data, '\0', label.size))
        return FAIL_TABLE(rows->read->error, rows->place,
                          "this row has a name that holds the character U+0000");
    return true;
}

/* Sets `*column` to NULL if none has that label. */
static bool find_column(GatheredRows *rows, Slice label, GatheredColumn **column) {
    if (!gathered_rows_check_label(rows, label))
        return false;
    char name[MAX_LABEL_SIZE + 1];
    *(char *)mempcpy(name, label.data, label.size) = '\0';
    const json_t *index = json_object_get(rows->indexes, name);
    *column = index ? rows->columns.items[json_integer_value(index)] : NULL;
    return true;
}

static bool add_column(GatheredRows *rows, Slice label, GatheredColumn **column) {
    size_t most = limits_longest_list(rows->read->limits);
    if (rows->columns.count == most)
        return FAIL_TABLE(rows->read->error, rows->place,
                          "with '%.*s' the table has more than %zu columns, so its names may be "
                          "data; %s attributes=N allows more",
                          SHOWN(label), most, SETTING("limit"));
    *column = arena_take(&rows->arena, sizeof **column);
    if (!*column || !VECTOR_ADD(rows->columns, *column))
        return FAIL_MEMORY(rows->read->error);
    **column = (GatheredColumn){.index = rows->columns.count - 1};
    return index_label(rows, *column, label);
}

GatheredColumn *gathered_rows_column(GatheredRows *rows, Slice label) {
    /* Most rows name their cells in the same order, which saves the search. */
    GatheredColumn *column = rows->latest ? rows->latest->successor : NULL;
    if (!column || !slice_equal(column->label, label)) {
        if (!find_column(rows, label, &column) || (!column && !add_column(rows, label, &column)))
            return NULL;
        if (rows->latest)
            rows->latest->successor = column;
    }
    if (column->latest_row <= rows->count && !VECTOR_ADD(rows->named, column)) {
        (void)FAIL_MEMORY(rows->read->error);
        return NULL;
    }
    column->latest_row = rows->count + 1;
    return rows->latest = column;
}

bool gathered_rows_append(GatheredRows *rows, GatheredColumn *column, Slice text) {
    const SourceRead *read = rows->read;
    rows->row_size += text.size;
    if (column->cell.size + text.size > read->limits->of[LIMIT_CELL])
        return FAIL_LIMIT(read->limits, LIMIT_CELL, "a cell of this row", rows->place, read->error);
    if (rows->row_size > larger(read->limits->of[LIMIT_HOLD], read->limits->of[LIMIT_CELL]))
        return FAIL_LIMIT(read->limits, LIMIT_HOLD, "this row", rows->place, read->error);
    buffer_add(&column->cell, text);
    return !column->cell.failed || FAIL_MEMORY(read->error);
}

bool gathered_rows_add_item(GatheredRows *rows, GatheredColumn *column, Slice text,
                            size_t *position) {
    *position = larger(*position, column->items);
    column->items = *position + 1;
    if (*position)
        text = text_trim(text);
    if (text.size == 0)
        return true;
    if (column->separators == 0) {
        Slice cell = buffer_slice(&column->cell), first = text_trim(cell);
        column->cell.size = first.size ? (size_t)(slice_end(first) - cell.data) : 0;
    }
    for (; column->separators < *position; column->separators++)
        if (!gathered_rows_append(rows, column, (Slice){&(char){LIST_SEPARATOR}, 1}))
            return false;
    return gathered_rows_append(rows, column, text);
}

static void add_number(Buffer *out, size_t number) {
    for (; number >= MORE_BITS; number >>= 7)
        buffer_add_byte(out, (char)(number | MORE_BITS));
    buffer_add_byte(out, (char)number);
}

static size_t take_number(const char **at) {
    size_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        number |= (size_t)(byte & ~MORE_BITS) << shift;
        if (byte < MORE_BITS)
            return number;
    }
}

/* A table keeps every cell, so rows that each have names of their own would take quadratic room. */
static bool check_sparseness(const GatheredRows *rows) {
    size_t allowed = rows->read->limits->of[LIMIT_EXPANSION] + CELLS_PER_VALUE * rows->filled;
    return rows->count * rows->columns.count <= allowed ||
           FAIL_TABLE(rows->read->error, rows->place,
                      "the %zu rows up to here have %zu columns but only %zu values, so their "
                      "names may be data; %s expansion=N allows N more empty cells",
                      rows->count, rows->columns.count, rows->filled, SETTING("limit"));
}

bool gathered_rows_end_row(GatheredRows *rows) {
    Buffer *record = &rows->record;
    RecordHead head = {.line = rows->place.line, .column = rows->place.column};
    record->size = 0;
    buffer_add(record, (Slice){(const char *)&head, sizeof head});
    FOR_EACH (entry, rows->named) {
        GatheredColumn *column = *entry;
        if (column->cell.size) {
            add_number(record, column->index);
            add_number(record, column->cell.size);
            buffer_add(record, buffer_slice(&column->cell));
            rows->filled++;
        }
        column->cell.size = column->items = column->separators = 0;
    }
    if (record->failed)
        return FAIL_MEMORY(rows->read->error);
    memcpy(record->data + offsetof(RecordHead, size), &record->size, sizeof head.size);
    rows->named.count = rows->row_size = 0;
    rows->count++;
    return check_sparseness(rows) &&
           (spool_add(&rows->spool, buffer_slice(record), rows->read->error) ||
            fail_as_table(rows->read->error, rows->place.file));
}

bool gathered_rows_relabel(GatheredRows *rows, GatheredColumn *column, Slice label) {
    GatheredColumn *other;
    return find_column(rows, label, &other) &&
           ((other && other->visibility != COLUMN_HIDDEN) || index_label(rows, column, label));
}

/* The state of gathered_rows_send. */
typedef struct {
    GatheredRows *rows;
    Slice *cells;  /* `width` cells, and one more that takes those of hidden columns */
    size_t *slots; /* for each column, its index in `cells` */
    size_t width;
} Replay;

static bool send_record(const Replay *replay, const char *at, const RecordHead *head) {
    for (size_t i = 0; i < replay->width; i++)
        replay->cells[i] = SLICE("");
    const char *end = at + head->size;
    for (at += sizeof *head; at < end;) {
        Slice *cell = &replay->cells[replay->slots[take_number(&at)]];
        cell->size = take_number(&at);
        cell->data = at;
        at += cell->size;
    }
    const RowSink *sink = &replay->rows->read->sink;
    RowPlace place = {.place = {replay->rows->place.file, head->line, head->column}};
    return sink->row(sink->context, replay->cells, &place);
}

static bool send_whole_records(void *context, Slice bytes) {
    const Replay *replay = context;
    Buffer *unsent = &replay->rows->record;
    buffer_add(unsent, bytes);
    if (unsent->failed)
        return FAIL_MEMORY(replay->rows->read->error);
    size_t at = 0;
    for (RecordHead head; unsent->size - at >= sizeof head; at += head.size) {
        memcpy(&head, unsent->data + at, sizeof head);
        if (unsent->size - at < head.size)
            break;
        if (!send_record(replay, unsent->data + at, &head))
            return false;
    }
    if (at)
        buffer_drop_front(unsent, at);
    return true;
}

bool gathered_rows_send(GatheredRows *rows, Header header) {
    const SourceRead *read = rows->read;
    size_t count = rows->columns.count;
    Replay replay = {.rows = rows,
                     .cells = arena_take(&rows->arena, (count + 1) * sizeof *replay.cells),
                     .slots = arena_take(&rows->arena, count * sizeof *replay.slots)};
    ColumnTyping *typings = arena_take(&rows->arena, (count + 1) * sizeof *typings);
    if (!replay.cells || !replay.slots || !typings)
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < count; i++) {
        const GatheredColumn *column = rows->columns.items[i];
        replay.slots[i] = column->visibility == COLUMN_HIDDEN ? count : replay.width++;
        replay.cells[replay.slots[i]] = text_trim_invisible(column->label);
        typings[replay.slots[i]] = column_typing(column->has_text, column->has_typed);
    }
    header.labels = replay.cells;
    header.typings = typings;
    header.count = replay.width;
    rows->record.size = 0;
    return read->sink.header(read->sink.context, &header) &&
           (spool_play(&rows->spool, (Sink){send_whole_records, &replay}, read->error) ||
            fail_as_table(read->error, rows->place.file));
}

void gathered_rows_free(GatheredRows *rows) {
    FOR_EACH (column, rows->columns)
        buffer_free(&(*column)->cell);
    free(rows->columns.items);
    free(rows->named.items);
    json_decref(rows->indexes);
    arena_free(&rows->arena);
    buffer_free(&rows->record);
    spool_free(&rows->spool);
}
