/* Finds where the table on a sheet starts, and tells comments from rows. The rows in question are
 * written as CSV, so that the rules for CSV judge them. */
#pragma once

#include "source/csv/sample.h"
#include "source/xlsx/row_cursor.h"

/* The part of a sheet that is the table. */
typedef struct {
    size_t top; /* the header, or without labels the first row; 0 if there is no table */
    size_t left, width;
} TableArea;

/* The sheet must have a row. */
bool sheet_find_table(Sheet *sheet, TableArea *area);

/* Like comment_judge, for a row of `count` cells. Running out of memory sets `line->failed`. */
LineKind sheet_judge_comment(const FileSpec *spec, const Slice *cells, size_t count,
                             bool has_hash_keys, Buffer *line);

/* Where a label repeats under merged group labels, puts each one's group before it: "2024.net". */
bool sheet_qualify_labels(Sheet *sheet, const TableArea *area, Slice *labels, Arena *arena);
