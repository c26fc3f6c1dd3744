#include "source/xlsx/row_cursor.h"

bool row_cursor_open(RowCursor *cursor, Sheet *sheet, MergeFill fill) {
    size_t width = sheet->last_rows.count;
    *cursor = (RowCursor){.sheet = sheet,
                          .fill = fill,
                          .cells = calloc(width, sizeof *cursor->cells),
                          .states = calloc(width, sizeof *cursor->states),
                          .merges = calloc(width, sizeof *cursor->merges)};
    return (cursor->cells && cursor->states && cursor->merges) ||
           FAIL_MEMORY(sheet->zip->read->error);
}

static void place_cells(RowCursor *cursor) {
    for (size_t i = 0; i < cursor->sheet->last_rows.count; i++) {
        cursor->cells[i] = SLICE("");
        cursor->states[i] = CELL_VALID;
    }
    StoredCell cell;
    for (size_t at = 0; at < cursor->stored.size; at += sizeof cell + cell.size) {
        memcpy(&cell, cursor->stored.data + at, sizeof cell);
        cursor->cells[cell.column] = buffer_part(&cursor->stored, at + sizeof cell, cell.size);
        if (cell.state != CELL_ZERO) {
            cursor->states[cell.column] = cell.state;
        } else if (cursor->sheet->has_false_zeros) {
            cursor->cells[cell.column] = SLICE("=");
            cursor->states[cell.column] = CELL_UNCOMPUTED;
        }
    }
}

/* Opens the ranges that start in this row, or in empty rows above it. */
static bool open_merges(RowCursor *cursor) {
    const Sheet *sheet = cursor->sheet;
    for (; cursor->next_merge < sheet->merged.count; cursor->next_merge++) {
        MergedRange range = sheet->merged.items[cursor->next_merge];
        if (range.top > cursor->number)
            break;
        /* A range that was listed twice is opened once. */
        if (range.left >= sheet->last_rows.count ||
            cursor->merges[range.left].range.top == range.top)
            continue;
        OpenMerge *merge = &cursor->merges[range.left];
        merge->range = range;
        merge->text.size = 0;
        merge->state = CELL_VALID;
        if (range.top < cursor->number || cursor->cells[range.left].size == 0)
            continue;
        buffer_add(&merge->text, cursor->cells[range.left]);
        if (merge->text.failed)
            return FAIL_MEMORY(sheet->zip->read->error);
        merge->state = cursor->states[range.left];
        cursor->merged_to = larger(cursor->merged_to, range.bottom);
    }
    return true;
}

static bool fill_merges(RowCursor *cursor) {
    const OpenMerge *merge = NULL;
    for (size_t i = 0; i < cursor->sheet->last_rows.count; i++) {
        if (cursor->merges[i].range.bottom >= cursor->number)
            merge = &cursor->merges[i];
        if (!merge || i > merge->range.right)
            continue;
        bool is_filled = cursor->fill == FILL_ALL || i == merge->range.left;
        cursor->cells[i] = is_filled ? buffer_slice(&merge->text) : SLICE("");
        cursor->states[i] = is_filled ? merge->state : CELL_VALID;
        cursor->repeated += cursor->cells[i].size;
    }
    const ZipFile *zip = cursor->sheet->zip;
    return !expands_too_far(zip->read->limits, zip->packed_size, cursor->repeated) ||
           table_fail_limit(zip->read, LIMIT_EXPANSION, "the text of merged cells",
                            (Place){cursor->sheet->name, cursor->number, 0});
}

static bool read_row(RowCursor *cursor) {
    Sheet *sheet = cursor->sheet;
    Error *error = sheet->zip->read->error;
    if (cursor->offset == scratch_size(&sheet->rows)) {
        cursor->number = 0;
        return true;
    }
    StoredRow row;
    cursor->stored.size = 0;
    if (!scratch_read(&sheet->rows, cursor->offset, &row, sizeof row, error) ||
        !scratch_append_to(&sheet->rows, cursor->offset + sizeof row, &cursor->stored, row.size,
                           error))
        return false;
    cursor->offset += sizeof row + row.size;
    cursor->after_blank = row.number > larger(cursor->number, cursor->merged_to) + 1;
    cursor->number = row.number;
    place_cells(cursor);
    return sheet->merged.count == 0 || (open_merges(cursor) && fill_merges(cursor));
}

/* The rows that skipRows covers are read too, since merged cells may reach down from them. */
bool row_cursor_next(RowCursor *cursor) {
    size_t skipped = cursor->sheet->zip->read->spec->file.skip_rows.value;
    while (read_row(cursor))
        if (cursor->number == 0 || cursor->number > skipped)
            return true;
    return false;
}

bool row_cursor_reach(RowCursor *cursor, size_t number) {
    while (cursor->number < number)
        if (!row_cursor_next(cursor))
            return false;
    return true;
}

void row_cursor_close(RowCursor *cursor) {
    for (size_t i = 0; cursor->merges && i < cursor->sheet->last_rows.count; i++)
        buffer_free(&cursor->merges[i].text);
    free(cursor->merges);
    free(cursor->cells);
    free(cursor->states);
    buffer_free(&cursor->stored);
}
