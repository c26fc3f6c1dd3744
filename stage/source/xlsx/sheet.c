#include "source/xlsx/sheet.h"

#include "source/csv/cells.h"
#include "source/xlsx/cell_text.h"
#include "source/xlsx/shared_strings.h"
#include "source/xlsx/styles.h"
#include "source/xlsx/xml_part.h"

/* The depths of the elements in worksheet/sheetData/row/c. */
enum { DEPTH_OF_SECTION = 2, DEPTH_OF_ROW, DEPTH_OF_CELL, LETTERS = 26 };

/* The values of a cell's attribute `t`. */
typedef enum {
    TYPE_NUMBER,
    TYPE_SHARED,
    TYPE_INLINE,
    TYPE_FORMULA_STRING,
    TYPE_BOOLEAN,
    TYPE_DATE,
    TYPE_ERROR,
    TYPE_UNKNOWN
} CellType;

static const char *const type_names[] = {"n", "s", "inlineStr", "str", "b", "d", "e"};

typedef struct {
    Sheet *sheet;
    const Workbook *workbook;
    const SourceRead *read;
    SharedStrings strings;
    CellStyles styles;
    bool in_rows;
    Place place;               /* its line is the open row, or else the latest */
    size_t previous_row;       /* the one before that */
    Buffer cells;              /* of the open row, as they go to the scratch file */
    bool has_zero, has_result; /* whether a formula has had a CELL_ZERO, and any other value */

    /* The open cell. */
    size_t column; /* between cells, the next one's */
    CellType type;
    size_t style;
    bool has_formula, has_value;
    Buffer stored;
} SheetParser;

ColumnLetters column_letters(size_t column) {
    ColumnLetters letters = {0};
    size_t size = 1U + (column >= LETTERS) + (column >= LETTERS + LETTERS * LETTERS);
    for (; size--; column = column / LETTERS - 1)
        letters.text[size] = (char)('A' + column % LETTERS);
    return letters;
}

static bool parse_row(Slice text, size_t *row) {
    return text_to_count(text, row) && *row > 0 && *row < UINT32_MAX;
}

/* Parses a reference such as "B7". */
static bool parse_reference(Slice text, size_t *column, size_t *row) {
    size_t size = 0, number = 0;
    for (;
         size < text.size && size < 3 && (unsigned char)((text.data[size] | 0x20) - 'a') < LETTERS;
         size++)
        number = LETTERS * number + (size_t)(text.data[size] & 0x1F);
    *column = number - 1;
    return *column < SHEET_COLUMNS && parse_row(slice_from(text, size), row);
}

static bool fail_damaged(const SheetParser *parser, const char *what, Slice text) {
    return FAIL_TABLE(parser->read->error, parser->place, "the workbook is damaged: %s '%.*s'",
                      what, SHOWN(text));
}

static bool fail_cell(const SheetParser *parser, const char *fault) {
    return FAIL_TABLE(parser->read->error, parser->place,
                      "the workbook is damaged: cell %s%zu, which holds '%.*s', %s",
                      column_letters(parser->column).text, parser->place.line,
                      SHOWN(buffer_slice(&parser->stored)), fault);
}

static bool start_row(SheetParser *parser, const XmlPart *part) {
    parser->previous_row = parser->place.line++;
    parser->column = parser->cells.size = 0;
    Slice stated = xml_part_attribute(part, "r");
    size_t row = parser->place.line;
    if (stated.size && (!parse_row(stated, &row) || row <= parser->previous_row))
        return fail_damaged(parser, "this is no place for the row", stated);
    parser->place.line = row;
    return true;
}

static bool end_row(SheetParser *parser) {
    Sheet *sheet = parser->sheet;
    const SourceRead *read = parser->read;
    if (parser->cells.size == 0)
        return true;
    StoredRow row = {parser->place.line, parser->cells.size};
    sheet->row_count++;
    return scratch_add(&sheet->rows, (Slice){(const char *)&row, sizeof row}, read->error) &&
           scratch_add(&sheet->rows, buffer_slice(&parser->cells), read->error);
}

static bool start_cell(SheetParser *parser, const XmlPart *part) {
    Slice reference = xml_part_attribute(part, "r"), type = xml_part_attribute(part, "t");
    size_t row = parser->place.line;
    /* A row that has no number of its own has its first cell's. */
    bool is_first = parser->column == 0;
    if ((reference.size && !parse_reference(reference, &parser->column, &row)) ||
        parser->column >= SHEET_COLUMNS || row <= parser->previous_row ||
        (row != parser->place.line && !is_first))
        return fail_damaged(parser, "this is no place for the cell", reference);
    parser->place.line = row;
    parser->type = TYPE_NUMBER;
    while (type.size && parser->type < TYPE_UNKNOWN && !slice_is(type, type_names[parser->type]))
        parser->type++;
    if (!text_to_count(xml_part_attribute(part, "s"), &parser->style))
        parser->style = 0;
    parser->has_formula = parser->has_value = false;
    parser->stored.size = 0;
    return true;
}

static bool add_number_or_date(SheetParser *parser, Slice stored, CellState *state) {
    const NumberFormat *format = cell_styles_format(&parser->styles, parser->style);
    if (!format)
        return fail_cell(parser, "has a style that the workbook lacks");
    if (parser->type == TYPE_DATE) {
        cell_text_of_date(&parser->cells, stored, format);
        return true;
    }
    StoredValue value = cell_text_of_number(
        &parser->cells, stored, format, parser->workbook->counts_from_1904, parser->has_formula);
    *state = value == STORED_VALID ? CELL_VALID : CELL_ERROR;
    return value != STORED_MALFORMED || fail_cell(parser, "should be a number");
}

/* Appends the open cell's text to the row's cells. */
static bool add_text(SheetParser *parser, CellState *state) {
    Buffer *out = &parser->cells;
    bool is_string = parser->type == TYPE_INLINE || parser->type == TYPE_FORMULA_STRING;
    Slice stored = buffer_slice(&parser->stored);
    stored = is_string ? stored : text_trim(stored);
    size_t index;
    if (parser->has_formula && (is_string ? !parser->has_value : stored.size == 0)) {
        *state = CELL_UNCOMPUTED;
        buffer_add_byte(out, '=');
    } else if (is_string || stored.size == 0) {
        cell_text_of_string(out, stored);
    } else if (parser->type == TYPE_SHARED) {
        return text_to_count(stored, &index) && index < parser->strings.count
                   ? shared_strings_get(&parser->strings, index, out, parser->read->error)
                   : fail_cell(parser, "should be the number of a shared string");
    } else if (parser->type == TYPE_BOOLEAN) {
        buffer_add_text(out, slice_is_among(stored, "0 false ") ? "FALSE" : "TRUE");
    } else if (parser->type == TYPE_ERROR) {
        *state = CELL_ERROR;
        buffer_add(out, stored);
    } else {
        return parser->type == TYPE_UNKNOWN ? fail_cell(parser, "is of an unknown type")
                                            : add_number_or_date(parser, stored, state);
    }
    return true;
}

static bool check_limits(const SheetParser *parser, size_t text_size) {
    const SourceRead *read = parser->read;
    const Sheet *sheet = parser->sheet;
    if (text_size > smaller(read->limits->of[LIMIT_CELL], UINT32_MAX))
        return table_fail_limit(read, LIMIT_CELL, "a cell", parser->place);
    if (parser->cells.size > larger(read->limits->of[LIMIT_HOLD], 2 * read->limits->of[LIMIT_CELL]))
        return table_fail_limit(read, LIMIT_HOLD, "a row", parser->place);
    return !expands_too_far(read->limits, sheet->zip->packed_size,
                            scratch_size(&sheet->rows) + parser->cells.size) ||
           table_fail_limit(read, LIMIT_EXPANSION, "the text of the sheet", parser->place);
}

/* XlsxWriter stores 0 for every formula. Only the whole sheet shows whether a 0 is such a one. */
static CellState judge_formula(SheetParser *parser, CellState state) {
    if (!parser->workbook->asks_to_be_computed || state == CELL_UNCOMPUTED)
        return state;
    bool is_zero = parser->type == TYPE_NUMBER && slice_is(buffer_slice(&parser->stored), "0");
    parser->has_zero |= is_zero;
    parser->has_result |= !is_zero;
    return is_zero && state == CELL_VALID ? CELL_ZERO : state;
}

static bool keep_cell(SheetParser *parser) {
    Sheet *sheet = parser->sheet;
    Buffer *cells = &parser->cells;
    size_t start = cells->size;
    StoredCell cell = {.column = (uint16_t)parser->column};
    buffer_add(cells, (Slice){(const char *)&cell, sizeof cell});
    CellState state = CELL_VALID;
    if (!add_text(parser, &state))
        return false;
    if (cells->failed)
        return FAIL_MEMORY(parser->read->error);
    Slice text = slice_from(buffer_slice(cells), start + sizeof cell);
    if (text.size == 0) {
        cells->size = start;
        return true;
    }
    cell.size = (uint32_t)text.size;
    cell.state = (uint16_t)(parser->has_formula ? judge_formula(parser, state) : state);
    memcpy(cells->data + start, &cell, sizeof cell);
    sheet->has_invalid_cells |= state != CELL_VALID;
    while (sheet->last_rows.count <= parser->column)
        if (!VECTOR_ADD(sheet->last_by_type, (LastRowsByType){0}) ||
            !VECTOR_ADD(sheet->last_rows, 0))
            return FAIL_MEMORY(parser->read->error);
    if (cell_is_filled(text)) {
        LastRowsByType *last = &sheet->last_by_type.items[parser->column];
        bool is_typed = parser->type == TYPE_NUMBER || parser->type == TYPE_DATE;
        sheet->last_rows.items[parser->column] = (uint32_t)parser->place.line;
        if (state == CELL_VALID)
            *(is_typed ? &last->typed : &last->text) = (uint32_t)parser->place.line;
    }
    return check_limits(parser, text.size);
}

static bool add_merged(SheetParser *parser, Slice range) {
    const char *colon = memchr(range.data, ':', range.size);
    size_t left, top, right, bottom;
    if (!colon)
        return true;
    if (!parse_reference(slice_between(range.data, colon), &left, &top) ||
        !parse_reference(slice_between(colon + 1, slice_end(range)), &right, &bottom) ||
        right < left || bottom < top)
        return fail_damaged(parser, "it merges the cells", range);
    if (!VECTOR_ADD(parser->sheet->merged, (MergedRange){(uint32_t)top, (uint32_t)bottom,
                                                         (uint16_t)left, (uint16_t)right}))
        return FAIL_MEMORY(parser->read->error);
    return parser->sheet->merged.count * sizeof(MergedRange) <=
               parser->read->limits->of[LIMIT_HOLD] ||
           table_fail_limit(parser->read, LIMIT_HOLD, "the list of merged cells",
                            (Place){.file = parser->sheet->name});
}

static bool is_at(const XmlPart *part, size_t depth, const char *name) {
    return part->depth == depth && slice_is(part->path[depth], name);
}

static bool start_element(void *context, XmlPart *part) {
    SheetParser *parser = context;
    if (part->depth <= DEPTH_OF_SECTION)
        parser->in_rows = is_at(part, DEPTH_OF_SECTION, "sheetData");
    if (!parser->in_rows)
        return !xml_part_is_at(part, "mergeCells", "mergeCell") ||
               add_merged(parser, xml_part_attribute(part, "ref"));
    if (is_at(part, DEPTH_OF_CELL, "c"))
        return start_cell(parser, part);
    if (is_at(part, DEPTH_OF_ROW, "row"))
        return start_row(parser, part);
    parser->has_formula |= is_at(part, DEPTH_OF_CELL + 1, "f");
    /* A cell that has both a value and an inline string is the string. */
    if (is_at(part, DEPTH_OF_CELL + 1, "is")) {
        parser->type = TYPE_INLINE;
        parser->stored.size = 0;
    } else if (is_at(part, DEPTH_OF_CELL + 1, "v") || xml_part_is_at_string(part)) {
        parser->has_value = true;
        part->text = &parser->stored;
    }
    return true;
}

static bool end_element(void *context, XmlPart *part) {
    SheetParser *parser = context;
    if (!parser->in_rows)
        return true;
    if (is_at(part, DEPTH_OF_ROW, "row"))
        return end_row(parser);
    if (!is_at(part, DEPTH_OF_CELL, "c"))
        return true;
    bool done = keep_cell(parser);
    parser->column++;
    return done;
}

static int compare_tops(const void *left, const void *right) {
    uint32_t one = ((const MergedRange *)left)->top, other = ((const MergedRange *)right)->top;
    return (one > other) - (one < other);
}

bool sheet_read(Sheet *sheet, ZipFile *zip, const Workbook *workbook) {
    *sheet = (Sheet){.name = workbook->name, .zip = zip};
    SheetParser parser = {
        .sheet = sheet, .workbook = workbook, .read = zip->read, .place = {.file = sheet->name}};
    XmlPart part = {
        .start = start_element, .end = end_element, .context = &parser, .place = &parser.place};
    bool done =
        (workbook->styles == NO_ENTRY || cell_styles_read(&parser.styles, zip, workbook->styles)) &&
        (workbook->strings == NO_ENTRY ||
         shared_strings_read(&parser.strings, zip, workbook->strings)) &&
        xml_part_read(&part, zip, workbook->sheet);
    sheet->has_false_zeros = parser.has_zero && !parser.has_result;
    sheet->has_invalid_cells |= sheet->has_false_zeros;
    if (sheet->merged.count)
        qsort(sheet->merged.items, sheet->merged.count, sizeof(MergedRange), compare_tops);
    shared_strings_free(&parser.strings);
    cell_styles_free(&parser.styles);
    buffer_free(&parser.cells);
    buffer_free(&parser.stored);
    return done;
}

void sheet_free(Sheet *sheet) {
    scratch_free(&sheet->rows);
    free(sheet->last_rows.items);
    free(sheet->last_by_type.items);
    free(sheet->merged.items);
}
