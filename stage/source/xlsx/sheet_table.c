#include "source/xlsx/sheet_table.h"

#include "source/csv/footer.h"
#include "source/csv/heading.h"
#include "source/xlsx/sheet_heading.h"

#include <stdio.h>

/* The error cells that have had one effect on the table. */
typedef struct {
    size_t count, row, column; /* the row and the column are the first one's */
    char text[16];
} ErrorCells;

typedef struct {
    const SourceRead *read;
    Sheet *sheet;
    TableArea area;
    Footer footer;
    /* The footer judges the rows of `judged`, and may hold some back. If the sheet has merged or
     * invalid cells, `sent` follows with the rows that the footer lets through. */
    RowCursor judged, sent;
    ColumnUse *uses; /* by column of the area */
    bool has_hash_keys;
    Buffer line;
    ErrorCells emptied, left_out;
} SheetTable;

static Place place_of(const SheetTable *table, size_t row) {
    return (Place){table->sheet->name, row, 0};
}

static bool fail_uncomputed(const SheetTable *table, size_t row, size_t column) {
    /* LibreOffice takes a stored 0 on trust. */
    const char *advice =
        table->sheet->has_false_zeros
            ? "in Excel, or in LibreOffice after Data > Calculate > Recalculate Hard"
            : "in a spreadsheet program, or run: soffice --headless --convert-to xlsx "
              "--outdir computed FILE";
    return FAIL_TABLE(
        table->read->error, place_of(table, row),
        "cell %s%zu has a formula whose value was never computed; save the workbook %s",
        column_letters(column).text, row, advice);
}

static void note_error_cell(ErrorCells *errors, const RowCursor *cursor, size_t column) {
    if (errors->count++)
        return;
    errors->row = cursor->number;
    errors->column = column;
    Slice text = text_whole_characters(slice_head(cursor->cells[column], sizeof errors->text - 1));
    memcpy(errors->text, text.data, text.size);
}

static void warn_of_error_cells(const SheetTable *table, const ErrorCells *errors,
                                const char *effect) {
    char count[48] = "";
    if (errors->count > 1)
        snprintf(count, sizeof count, " (%zu such in all)", errors->count);
    if (errors->count)
        send_warning(table->read->warnings, place_of(table, errors->row),
                     "cell %s%zu holds %s, which is no value, so %s%s",
                     column_letters(errors->column).text, errors->row, errors->text, effect, count);
}

/* Empties the invalid cells of the row that is to be sent. If one of them is compared, the row is
 * not kept: empty, that cell could match as an open bound or an empty key. */
static bool clear_invalid_cells(SheetTable *table, bool *is_kept) {
    RowCursor *row = &table->sent;
    for (size_t i = 0, column = table->area.left; i < table->area.width; i++, column++) {
        if (row->states[column] == CELL_VALID)
            continue;
        if (row->states[column] == CELL_UNCOMPUTED && table->uses[i] != COLUMN_UNUSED)
            return fail_uncomputed(table, row->number, column);
        if (table->uses[i] == COLUMN_WRITTEN)
            note_error_cell(&table->emptied, row, column);
        if (table->uses[i] == COLUMN_COMPARED && *is_kept) {
            note_error_cell(&table->left_out, row, column);
            *is_kept = false;
        }
        row->cells[column] = SLICE("");
    }
    return true;
}

/* Cells that are merged into a column with no label are only layout. */
static void clear_unlabelled_copies(SheetTable *table) {
    Slice *cells = table->sent.cells + table->area.left;
    for (size_t i = table->area.width; i-- > 1;)
        if (table->footer.header.labels[i].size == 0 && cells[i].data == cells[i - 1].data)
            cells[i] = SLICE("");
}

static bool send_row(void *context, const CsvRow *row, bool may_be_note) {
    SheetTable *table = context;
    const RowSink *sink = &table->read->sink;
    RowPlace place = {place_of(table, row->line), 0, may_be_note ? ROW_MAY_BE_NOTE : 0};
    if (!table->sent.sheet)
        return sink->row(sink->context, row->cells, &place);
    bool is_kept = true;
    if (!row_cursor_reach(&table->sent, row->line) || !clear_invalid_cells(table, &is_kept))
        return false;
    clear_unlabelled_copies(table);
    return !is_kept || sink->row(sink->context, table->sent.cells + table->area.left, &place);
}

static bool take_labels(const SheetTable *table, Slice *labels) {
    const RowCursor *row = &table->judged;
    for (size_t i = 0, column = table->area.left; i < table->area.width; i++, column++) {
        if (row->states[column] == CELL_UNCOMPUTED)
            return fail_uncomputed(table, row->number, column);
        labels[i] = row->states[column] ? SLICE("") : text_trim_invisible(row->cells[column]);
    }
    return true;
}

/* NULL if memory ran out. */
static const ColumnTyping *list_typings(const SheetTable *table, size_t first_row, Arena *arena) {
    ColumnTyping *typings = arena_take(arena, table->area.width * sizeof *typings);
    for (size_t i = 0; typings && i < table->area.width; i++) {
        LastRowsByType last = table->sheet->last_by_type.items[table->area.left + i];
        typings[i] = column_typing(last.text >= first_row, last.typed >= first_row);
    }
    return typings;
}

static bool send_header(SheetTable *table) {
    const SourceRead *read = table->read;
    bool has_labels = read->spec->file.has_labels.value;
    char advice[100];
    snprintf(advice, sizeof advice,
             has_labels ? "; if row %zu is not the header, set skipRows or sheet"
                        : "; if row %zu holds the labels, set hasColumnLabels to true",
             table->area.top);
    Arena names = {0};
    Slice *labels = arena_take(&names, table->area.width * sizeof *labels);
    Header header = {labels,      table->area.width,
                     !has_labels, place_of(table, table->area.top),
                     advice,      list_typings(table, table->area.top + has_labels, &names)};
    bool sent = (labels && header.typings &&
                 (has_labels || heading_number_columns(labels, header.count, &names))) ||
                FAIL_MEMORY(read->error);
    sent = sent && (!has_labels || take_labels(table, labels)) &&
           (footer_take_header(&table->footer, &header) || FAIL_MEMORY(read->error)) &&
           (!has_labels || sheet_qualify_labels(table->sheet, &table->area, labels, &names)) &&
           read->sink.header(read->sink.context, &header);
    arena_free(&names);
    for (size_t i = 0; sent && read->uses.of && i < header.count; i++)
        table->uses[i] = read->uses.of(read->uses.context, i);
    return sent;
}

/* Sets `*is_comment`, and warns if that is only a guess. */
static bool judge_comment(SheetTable *table, const CsvRow *row, bool *is_comment) {
    const FileSpec *spec = &table->read->spec->file;
    Slice first = text_trim(row->cells[0]);
    bool is_marked = slice_starts(first, slice_of(spec->comment.text ? spec->comment.text : "#")) &&
                     table->judged.states[table->area.left] == CELL_VALID;
    *is_comment = is_marked && spec->comment.text && *spec->comment.text;
    if (!is_marked || spec->comment.text)
        return true;
    size_t count = larger(table->footer.width, cells_filled_width(row->cells, row->count));
    LineKind kind =
        sheet_judge_comment(spec, row->cells, count, table->has_hash_keys, &table->line);
    if (kind == LINE_SEEMS_COMMENT)
        footer_warn_of_comment(&table->footer, row->line, first);
    *is_comment = kind != LINE_IS_ROW;
    table->has_hash_keys |= !*is_comment;
    return !table->line.failed || FAIL_MEMORY(table->read->error);
}

static bool take_row(SheetTable *table, const CsvRow *row, bool after_blank) {
    if (footer_is_plain_row(&table->footer, row, after_blank))
        return send_row(table, row, false);
    table->footer.lacks_amount = false;
    for (size_t i = 0; i < row->count; i++)
        table->footer.lacks_amount |= table->judged.states[table->area.left + i] == CELL_UNCOMPUTED;
    return footer_take_row(&table->footer, row, after_blank);
}

/* Gives the footer each row from the cursor's on. */
static bool send_rows(SheetTable *table) {
    RowCursor *cursor = &table->judged;
    for (bool after_blank = false; cursor->number;) {
        CsvRow row = {cursor->cells + table->area.left, table->area.width, cursor->number,
                      buffer_slice(&cursor->stored)};
        bool is_blank = cells_filled_width(row.cells, row.count) == 0, is_comment = false;
        after_blank |= cursor->after_blank || is_blank;
        if (!is_blank && !judge_comment(table, &row, &is_comment))
            return false;
        if (!is_blank && !is_comment) {
            if (!take_row(table, &row, after_blank))
                return false;
            after_blank = false;
        }
        if (!row_cursor_next(cursor))
            return false;
    }
    footer_finish(&table->footer);
    warn_of_error_cells(table, &table->left_out, "its row is left out");
    warn_of_error_cells(table, &table->emptied, "it is read as empty");
    return true;
}

/* Each row takes time for every column, so one far cell can make a small sheet a huge table. */
static bool check_size(const Sheet *sheet) {
    const ZipFile *zip = sheet->zip;
    size_t width = sheet->last_rows.count;
    if (!expands_too_far(zip->read->limits, zip->packed_size, sheet->row_count * width))
        return true;
    char what[100];
    snprintf(what, sizeof what, "the sheet, whose %zu rows reach to column %s,", sheet->row_count,
             column_letters(width - 1).text);
    return table_fail_limit(zip->read, LIMIT_EXPANSION, what, (Place){.file = sheet->name});
}

static bool send_table(SheetTable *table) {
    Sheet *sheet = table->sheet;
    const FileSpec *spec = &table->read->spec->file;
    if (!check_size(sheet) || (sheet->row_count && !sheet_find_table(sheet, &table->area)))
        return false;
    if (table->area.top == 0)
        return FAIL_TABLE(table->read->error, place_of(table, 0), "the table is empty: %s",
                          spec->skip_rows.value ? "skipRows leaves no row"
                                                : "this sheet has no rows; set sheet to another");
    if (!(table->uses = calloc(table->area.width, sizeof *table->uses)))
        return FAIL_MEMORY(table->read->error);
    if ((sheet->merged.count || sheet->has_invalid_cells) &&
        !row_cursor_open(&table->sent, sheet, FILL_ALL))
        return false;
    return row_cursor_open(&table->judged, sheet, FILL_DOWN) &&
           row_cursor_reach(&table->judged, table->area.top) && send_header(table) &&
           (!spec->has_labels.value || row_cursor_next(&table->judged)) && send_rows(table);
}

static bool check_no_csv_settings(const ZipFile *zip) {
    const FileSpec *spec = &zip->read->spec->file;
    const struct {
        const char *name;
        Setting setting;
    } settings[] = {{"separator", spec->separator},
                    {"quote", spec->quote},
                    {"escape", spec->escape},
                    {"encoding", spec->encoding}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].setting.text)
            return FAIL_CONFIG(zip->read->error, settings[i].setting.place,
                               "%s is for CSV, but %s is a workbook", settings[i].name, zip->name);
    return true;
}

bool sheet_table_read(ZipFile *zip) {
    Workbook workbook;
    if (!check_no_csv_settings(zip) || !workbook_read(&workbook, zip))
        return false;
    Sheet sheet;
    SheetTable table = {.read = zip->read, .sheet = &sheet};
    footer_init(&table.footer, zip->read, workbook.name, (CsvRowSink){send_row, &table});
    bool done = sheet_read(&sheet, zip, &workbook) && send_table(&table);
    footer_free(&table.footer);
    row_cursor_close(&table.judged);
    row_cursor_close(&table.sent);
    free(table.uses);
    buffer_free(&table.line);
    sheet_free(&sheet);
    return done;
}
