/* Text into rows of cells, through libcsv. Knows nothing of headers or widths.
 *
 * Lines end in LF, CRLF or CR. An unquoted cell keeps the spaces around it, and a quote inside it
 * is text. Spaces around a quoted cell are dropped. */
#pragma once

#include "source/dialect.h"

#include <csv.h>

typedef struct {
    const Slice *cells; /* valid until the next call on the splitter */
    size_t count;       /* 0 after the last row */
    size_t line;        /* where the row begins */
} Row;

/* A cell of the row in progress. It is an offset because the buffers may still move. */
typedef struct {
    size_t start, size;
    bool quoted; /* it lies in `unquoted`; else in the text, counted from the start of the row */
} Span;

typedef struct {
    Decoder *decoder;
    const Limits *limits;
    struct csv_parser parser;
    Slice separator;
    char quote;

    size_t row_start;       /* in the decoder's window */
    size_t cell_start, fed; /* from the start of the row */
    size_t line, cell_line; /* of `fed` and of `cell_start` */
    bool row_ended, failed;
    VECTOR(Span) spans;
    VECTOR(Slice) cells;
    Buffer unquoted;

    size_t mark, mark_line; /* the line is 0 if there is no mark */
} Splitter;

/* The decoder and the dialect must outlast the splitter. */
void splitter_open(Splitter *splitter, Decoder *decoder, const Dialect *dialect,
                   const Limits *limits);

/* Gives the next row that has a cell. False once the decoder's Error is filled. */
bool splitter_next(Splitter *splitter, Row *row);

/* For looking ahead: the rows read after a mark are held, and come again after a rewind. */
void splitter_mark(Splitter *splitter);
void splitter_rewind(Splitter *splitter);

void splitter_close(Splitter *splitter);
