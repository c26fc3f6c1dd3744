#include "source/xlsx/sheet_heading.h"

#include "source/csv/cells.h"
#include "source/csv/heading.h"

/* Only the start of a cell is looked at, and a sample of long rows stops at ENOUGH_TEXT bytes. */
enum { JUDGED_CELL_SIZE = 512, ENOUGH_TEXT = 1 << 20, MAX_HEADER_ROWS = 3 };

static Dialect dialect_for(const FileSpec *spec) {
    return (Dialect){
        .separator = ",", .quote = '"', .comment = spec->comment.text, .first_line = 1};
}

/* A line end becomes a space, so that a row is one line. The first cell goes without quotes if it
 * starts as a comment does, so its commas become spaces too. */
static void add_line(Buffer *out, const FileSpec *spec, const Slice *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Slice cell = text_whole_characters(slice_head(text_trim(cells[i]), JUDGED_CELL_SIZE));
        bool is_marked =
            i == 0 && cell_starts_with(cell, spec->comment.text ? spec->comment.text : "#");
        bool is_quoted = !is_marked && (slice_count(cell, ',') || slice_count(cell, '"'));
        buffer_add_text(out, is_quoted ? "\"" : "");
        for (size_t at = 0; at < cell.size; at++) {
            char byte = cell.data[at];
            bool would_split = is_line_end(byte) || (byte == ',' && !is_quoted);
            buffer_add_byte(out, (char)(would_split ? ' ' : byte == '"' ? '\'' : byte));
        }
        buffer_add_text(out, is_quoted ? "\"" : "");
        buffer_add_byte(out, i + 1 < count ? ',' : '\n');
    }
}

LineKind sheet_judge_comment(const FileSpec *spec, const Slice *cells, size_t count,
                             bool has_hash_keys, Buffer *line) {
    line->size = 0;
    add_line(line, spec, cells, count);
    Dialect dialect = dialect_for(spec);
    return comment_judge(&dialect, buffer_slice(line), count, has_hash_keys);
}

/* Narrows the area to the columns that have a filled cell in its top row or below. */
static void fit_columns(const Sheet *sheet, TableArea *area) {
    size_t end = sheet->last_rows.count;
    for (area->left = 0; area->left < end && sheet->last_rows.items[area->left] < area->top;)
        area->left++;
    while (end > area->left && sheet->last_rows.items[end - 1] < area->top)
        end--;
    area->width = end - area->left;
}

/* The sheet's first rows as CSV. */
typedef struct {
    Buffer text;
    VECTOR(size_t) rows; /* the sheet's row for each line of the text */
    Sample sample;
} SheetSample;

/* Several blank rows are written as one. Lines that may be comments are not counted. */
static bool write_first_rows(SheetSample *top, RowCursor *cursor, const TableArea *area) {
    const SourceRead *read = cursor->sheet->zip->read;
    for (size_t count = 0; count < SAMPLE_ROWS && top->text.size < ENOUGH_TEXT;) {
        if (!row_cursor_next(cursor))
            return false;
        if (cursor->number == 0)
            break;
        size_t start = top->text.size;
        if (cursor->after_blank)
            buffer_add_byte(&top->text, '\n');
        const Slice *cells = cursor->cells + area->left;
        add_line(&top->text, &read->spec->file, cells, area->width);
        if (top->text.failed || (cursor->after_blank && !VECTOR_ADD(top->rows, 0)) ||
            !VECTOR_ADD(top->rows, cursor->number))
            return FAIL_MEMORY(read->error);
        count += top->text.data[start + cursor->after_blank] != '#' &&
                 cells_filled_width(cells, area->width);
    }
    return true;
}

static bool find_top(Sheet *sheet, SheetSample *top, TableArea *area) {
    const SourceRead *read = sheet->zip->read;
    RowCursor cursor;
    bool done = row_cursor_open(&cursor, sheet, FILL_DOWN) && write_first_rows(top, &cursor, area);
    row_cursor_close(&cursor);
    if (!done)
        return false;
    Sample *sample = &top->sample;
    Dialect dialect = dialect_for(&read->spec->file);
    sample_read(sample, &dialect, buffer_slice(&top->text));
    for (size_t i = 0; i < sample->count; i++)
        sample->rows[i].line = top->rows.items[sample->rows[i].line - 1];
    if (sample->comment.line)
        sample->comment.line = top->rows.items[sample->comment.line - 1];
    Heading heading = heading_find(sample, read, sheet->name);
    area->top = heading.first ? heading.first->line : 0;
    return true;
}

/* A header of several rows shows by its cells that are merged downward. Its last row has the
 * labels, and the rows above that only group them. */
static bool pass_group_labels(Sheet *sheet, TableArea *area) {
    size_t bottom = area->top;
    FOR_EACH (range, sheet->merged)
        if (range->top == area->top && range->bottom < area->top + MAX_HEADER_ROWS)
            bottom = larger(bottom, range->bottom);
    if (bottom == area->top)
        return true;
    RowCursor cursor;
    bool done = row_cursor_open(&cursor, sheet, FILL_DOWN);
    while (done && (done = row_cursor_next(&cursor)) && cursor.number && cursor.number <= bottom)
        area->top = larger(area->top, cursor.number);
    row_cursor_close(&cursor);
    return done;
}

bool sheet_find_table(Sheet *sheet, TableArea *area) {
    const SourceRead *read = sheet->zip->read;
    *area = (TableArea){.top = smaller(read->spec->file.skip_rows.value, UINT32_MAX) + 1};
    fit_columns(sheet, area);
    if (area->width == 0) {
        area->top = 0;
        return true;
    }
    SheetSample *top = calloc(1, sizeof *top);
    if (!top)
        return FAIL_MEMORY(read->error);
    bool done = find_top(sheet, top, area);
    buffer_free(&top->text);
    free(top->rows.items);
    free(top);
    if (!done || area->top == 0)
        return done;
    fit_columns(sheet, area);
    return !read->spec->file.has_labels.value || pass_group_labels(sheet, area);
}

/* Whether another column has the same label in another group. */
static bool needs_group(const Slice *labels, const Slice *groups, size_t count, size_t column) {
    if (labels[column].size == 0 || text_trim(groups[column]).size == 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (slice_equal(labels[i], labels[column]) && !slice_equal(groups[i], groups[column]))
            return true;
    return false;
}

static bool prefix_groups(Slice *labels, const Slice *groups, size_t count, Arena *arena) {
    Slice *own = arena_take(arena, count * sizeof *own);
    if (!own)
        return false;
    memcpy(own, labels, count * sizeof *own);
    for (size_t i = 0; i < count; i++) {
        if (!needs_group(own, groups, count, i))
            continue;
        Slice group = text_trim_invisible(groups[i]);
        Buffer label = {0};
        buffer_add(&label, group);
        buffer_add_byte(&label, '.');
        buffer_add(&label, own[i]);
        labels[i] =
            (Slice){label.failed ? NULL : arena_copy(arena, buffer_slice(&label)), label.size};
        buffer_free(&label);
        if (!labels[i].data)
            return false;
    }
    return true;
}

bool sheet_qualify_labels(Sheet *sheet, const TableArea *area, Slice *labels, Arena *arena) {
    if (sheet->merged.count == 0 || area->top == 1)
        return true;
    RowCursor above;
    bool done = row_cursor_open(&above, sheet, FILL_ALL) && row_cursor_reach(&above, area->top - 1);
    if (done && above.number < area->top)
        done = prefix_groups(labels, above.cells + area->left, area->width, arena) ||
               FAIL_MEMORY(sheet->zip->read->error);
    row_cursor_close(&above);
    return done;
}
