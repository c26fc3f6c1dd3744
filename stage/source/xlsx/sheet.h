/* The cells of one sheet, as text. A sheet lists its merged cells after its rows, so the rows wait
 * in a scratch file until all of it has been parsed. */
#pragma once

#include "source/scratch_file.h"
#include "source/xlsx/workbook.h"

enum { SHEET_COLUMNS = 16384 };

typedef enum {
    CELL_VALID,
    CELL_ERROR,      /* the text is one such as #N/A, and is no value */
    CELL_UNCOMPUTED, /* a formula whose value was not stored; the text is "=" */
    CELL_ZERO        /* only in the scratch file: a formula's 0, which may stand for no value */
} CellState;

/* In the scratch file, a StoredRow is followed by its cells, and each StoredCell by its text. Empty
 * cells and empty rows are left out. Rows count from 1, and columns from 0. */
typedef struct {
    size_t number;
    size_t size; /* of the cells */
} StoredRow;

typedef struct {
    uint32_t size;
    uint16_t column;
    uint16_t state; /* a CellState */
} StoredCell;

/* Merged cells. All four bounds are inside the range. */
typedef struct {
    uint32_t top, bottom;
    uint16_t left, right;
} MergedRange;

/* The last rows in which a column has a text, and a number or a date; 0 if there is none. */
typedef struct {
    uint32_t text, typed;
} LastRowsByType;

typedef struct {
    const char *name; /* of the file and the sheet, for places */
    const ZipFile *zip;
    ScratchFile rows;
    size_t row_count;
    VECTOR(uint32_t) last_rows;          /* for each column, the last row that fills it, or 0 */
    VECTOR(LastRowsByType) last_by_type; /* likewise */
    VECTOR(MergedRange) merged;          /* in the order of their top rows */
    bool has_invalid_cells;
    bool has_false_zeros; /* no formula has a value but 0, so each CELL_ZERO is uncomputed */
} Sheet;

/* Free the sheet even if this fails. */
bool sheet_read(Sheet *sheet, ZipFile *zip, const Workbook *workbook);
void sheet_free(Sheet *sheet);

/* A column's letters, such as "AB". */
typedef struct {
    char text[4];
} ColumnLetters;

ColumnLetters column_letters(size_t column);
