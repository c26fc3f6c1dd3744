/* Steps through the rows of a Sheet that are below skipRows and have a cell of their own, and fills
 * merged cells. */
#pragma once

#include "source/xlsx/sheet.h"

/* Which cells of a merged range get the text of its first; the others are empty. */
typedef enum {
    FILL_DOWN, /* those in its first column, so that a note across the table is still one cell */
    FILL_ALL
} MergeFill;

/* The latest merged range that starts in a column. */
typedef struct {
    MergedRange range;
    Buffer text;
    CellState state;
} OpenMerge;

typedef struct {
    Sheet *sheet;
    MergeFill fill;
    size_t number;     /* of the row; 0 before the first and after the last */
    bool after_blank;  /* a blank row stands above it */
    size_t merged_to;  /* the last row that the merged texts so far reach */
    Slice *cells;      /* one for each of the sheet's columns; valid until the next row */
    CellState *states; /* likewise */

    size_t offset; /* of the next row in the sheet's scratch file */
    Buffer stored;
    OpenMerge *merges; /* by column */
    size_t next_merge; /* the first of the sheet's ranges that has not been opened */
    size_t repeated;   /* bytes of text that filling has added */
} RowCursor;

/* The sheet must have a row. Close the cursor even if this fails. */
bool row_cursor_open(RowCursor *cursor, Sheet *sheet, MergeFill fill);
bool row_cursor_next(RowCursor *cursor);

/* Steps to the first row whose number is at least `number`, of which there must be one. */
bool row_cursor_reach(RowCursor *cursor, size_t number);

/* A zeroed cursor may be closed too. */
void row_cursor_close(RowCursor *cursor);
