/* Reads a table's first rows roughly, before its dialect is sure, and tells comments from rows.
 *
 * Unlike the Splitter, this never fails: a quote that is not properly closed is text, so that a
 * stray one in a title does not swallow the rows below. */
#pragma once

#include "base/slice.h"
#include "source/csv/dialect.h"

enum { OUTLINE_CELLS = 12, SAMPLE_ROWS = 64 };

/* The shape of one row: counts of its cells, and the text of the first few. */
typedef struct {
    Slice text;                 /* with its line end */
    bool whole;                 /* the line end was in view */
    size_t count, filled;       /* all cells, and those that are not empty */
    size_t filled_width;        /* the number of cells up to the last filled one */
    size_t quoted, bare_texts;  /* cells in quotes, and those without that have a letter */
    size_t spaced, in_numbers;  /* separators before a space, and between two digits */
    Slice cells[OUTLINE_CELLS]; /* the first ones, trimmed and without quotes; the rest are empty */

    /* Set in a sample only. */
    size_t line;
    bool after_blank;
} Outline;

typedef struct {
    Outline rows[SAMPLE_ROWS]; /* neither blank rows nor comments */
    size_t count;
    Outline comment; /* the last likely comment with letters above `rows`; its line is 0 if none */
    size_t size;     /* how much of the text was looked at */
} Sample;

/* Outlines the row that `text` starts with. With no separator in the dialect it has one cell. */
void outline_read(Outline *row, const Dialect *dialect, Slice text);

/* Whether the row has separators and a space after each, as a sentence has. */
static inline bool outline_is_spaced(const Outline *row) {
    return row->filled > 1 && row->spaced + 1 >= row->filled_width;
}

/* `text` starts on the dialect's first line. */
void sample_read(Sample *sample, const Dialect *dialect, Slice text);

typedef enum {
    LINE_IS_ROW,
    LINE_IS_COMMENT,
    LINE_SEEMS_COMMENT /* the line might be a row, so skipping it deserves a warning */
} LineKind;

/* Judges the line that `text` starts with, in a table of `width` columns. `has_hash_keys` says that
 * an earlier row started with '#'. */
LineKind comment_judge(const Dialect *dialect, Slice text, size_t width, bool has_hash_keys);
