/* Splits decoded text into rows of cells: with libcsv, unless a row is plain. Knows nothing of
 * headers or widths.
 *
 * Lines end in LF, CRLF or CR. An unquoted cell keeps the spaces around it, and a quote inside it
 * is text. Spaces around a quoted cell are dropped. */
#pragma once

#include "source/csv/decoder.h"
#include "source/csv/dialect.h"
#include "source/csv/plain_row.h"

#include <csv.h>

typedef struct {
    const Slice *cells; /* valid until the next call on the splitter */
    size_t count;       /* 0 for an empty line */
    size_t line;        /* where the row begins */
    Slice text;         /* as it stands in the table, with its line end */
} CsvRow;

/* A cell of the row in progress, kept as an offset because the buffers may still move. */
typedef struct {
    size_t start, size;
    bool quoted; /* `start` is in Splitter.unquoted; else it counts from the start of the row */
} CellSpan;

typedef struct {
    Decoder *decoder;
    const Limits *limits;
    struct csv_parser parser;
    Slice separator;
    char quote, escape;
    bool reads_formulas;
    PlainDialect plain_dialect;
    size_t longest_plain; /* a longer row goes to libcsv; 0 if all do */

    /* Whether the window has these characters. Without them some checks of a row can be spared. */
    bool sees_return, sees_equals, sees_backslash, sees_apostrophe;

    size_t row_start;       /* in the decoder's window */
    size_t cell_start, fed; /* offsets in the row; libcsv has been given `fed` bytes */
    size_t line, cell_line; /* of `fed` and of `cell_start` */
    bool row_ended, failed;
    bool is_plain;   /* the latest row was, and so has no `spans` */
    bool is_escaped; /* the byte at `fed` follows an escape character */
    VECTOR(CellSpan) spans;
    Slices cells;
    Buffer unquoted;
} Splitter;

/* The decoder and the dialect must outlast the splitter. */
void splitter_open(Splitter *splitter, Decoder *decoder, const Dialect *dialect,
                   const Limits *limits);

/* The functions that return bool are false once the decoder's Error is filled. */

enum { PEEK_SIZE = 64 << 10 };

/* The slow path of splitter_peek. */
bool splitter_fill(Splitter *splitter, Slice *text);

/* Gives the text from where the next row starts: at least PEEK_SIZE bytes, or all that is left,
 * which is empty at the end of the table. Call this before splitter_next, splitter_skip_line and
 * splitter_skip. */
static inline bool splitter_peek(Splitter *splitter, Slice *text) {
    const Decoder *decoder = splitter->decoder;
    splitter->row_start += splitter->fed;
    splitter->fed = 0;
    if (decoder->ready - splitter->row_start < PEEK_SIZE)
        return splitter_fill(splitter, text);
    *text = (Slice){decoder->text.data + splitter->row_start, decoder->ready - splitter->row_start};
    return true;
}

/* The slow path of splitter_next. */
__attribute__((noinline)) bool splitter_next_by_libcsv(Splitter *splitter, CsvRow *row);

/* Whether a row that plain_row_split took has something of which that knows nothing: an escape, a
 * formula such as ="007", or only white space, which is no cell. */
static inline bool splitter_needs_libcsv(const Splitter *splitter, Slice text, PlainRow plain) {
    bool may_have_formula =
        splitter->sees_equals && (plain.has_doubled_quotes || splitter->quote != '"');
    return (splitter->escape && memchr(text.data, splitter->escape, plain.size)) ||
           (may_have_formula && memchr(text.data, '=', plain.size)) ||
           (splitter->cells.count == 1 && (unsigned char)*text.data <= ' ');
}

static inline bool splitter_next(Splitter *splitter, CsvRow *row) {
    Slice text = slice_from(decoder_window(splitter->decoder), splitter->row_start);
    PlainRow plain =
        plain_row_split(&splitter->plain_dialect, slice_head(text, splitter->longest_plain + 1),
                        &splitter->cells, &splitter->unquoted);
    splitter->is_plain = plain.size && plain.size <= splitter->longest_plain &&
                         !splitter_needs_libcsv(splitter, text, plain);
    if (!splitter->is_plain)
        return splitter_next_by_libcsv(splitter, row);
    splitter->fed = plain.size;
    *row = (CsvRow){splitter->cells.items, splitter->cells.count, splitter->line++,
                    slice_head(text, plain.size)};
    return true;
}

bool splitter_skip_line(Splitter *splitter);

/* Passes `size` bytes of the text that was peeked at. */
void splitter_skip(Splitter *splitter, size_t size);

/* Whether a cell of the latest row stood in quotes. */
bool splitter_was_quoted(const Splitter *splitter, size_t cell);

void splitter_close(Splitter *splitter);
