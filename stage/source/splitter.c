#include "source/splitter.h"

/* libcsv's separator is one byte, so a longer one is given to it as this, which UTF-8 lacks. */
static const char wide_separator = '\xFE';

enum {
    OPTIONS = CSV_STRICT | CSV_REPALL_NL,
    BLOCK_SIZE = 1 << 20, /* libcsv's buffer grows by this much, not by doubling */
    PIECE_SIZE = 1024,    /* how far to look for a line end at a time */
};

void splitter_open(Splitter *splitter, Decoder *decoder, const Dialect *dialect,
                   const Limits *limits) {
    Slice separator = slice_of(dialect->separator);
    *splitter = (Splitter){.decoder = decoder,
                           .limits = limits,
                           .separator = separator,
                           .quote = dialect->quote,
                           .line = dialect->first_line};
    struct csv_parser *parser = &splitter->parser;
    csv_init(parser, OPTIONS);
    csv_set_blk_size(parser, BLOCK_SIZE);
    csv_set_quote(parser, (unsigned char)dialect->quote);
    csv_set_delim(parser, (unsigned char)(separator.size > 1 ? wide_separator : *separator.data));
}

static Place cell_place(const Splitter *splitter) {
    return (Place){splitter->decoder->source.name, splitter->cell_line, 0};
}

static Slice row_text(const Splitter *splitter) {
    return slice_from(decoder_window(splitter->decoder), splitter->row_start);
}

__attribute__((cold, noinline)) static bool fail_long_cell(const Splitter *splitter, bool open) {
    return FAIL_LIMIT(splitter->limits, LIMIT_CELL,
                      open ? "a cell, whose quote may have been left open," : "a cell",
                      cell_place(splitter), splitter->decoder->error);
}

/* Steps over what libcsv takes for space. The cell's end always stops it. */
static size_t skip_spaces(const Splitter *splitter, const char *text, size_t at) {
    while ((text[at] == ' ' || text[at] == '\t') && text[at] != *splitter->separator.data)
        at++;
    return at;
}

static void add_unquoted(Splitter *splitter, Slice cell) {
    for (const char *found;
         splitter->separator.size > 1 && (found = memchr(cell.data, wide_separator, cell.size));) {
        buffer_add(&splitter->unquoted, slice_between(cell.data, found));
        buffer_add(&splitter->unquoted, splitter->separator);
        cell = slice_between(found + 1, slice_end(cell));
    }
    buffer_add(&splitter->unquoted, cell);
}

/* libcsv strips the spaces around a cell and does not say where it stood. Following it through the
 * text gets them back, and saves copying any cell that has no quotes. */
__attribute__((noinline)) static Span locate_cell(Splitter *splitter, Slice cell) {
    const char *text = row_text(splitter).data;
    size_t start = splitter->cell_start, end = skip_spaces(splitter, text, start);
    Span span = {.start = start, .quoted = text[end] == splitter->quote};
    if (span.quoted) {
        span.start = splitter->unquoted.size;
        add_unquoted(splitter, cell);
        span.size = splitter->unquoted.size - span.start;
        splitter->failed = splitter->unquoted.failed && !FAIL_MEMORY(splitter->decoder->error);
        end += 2 + span.size + slice_count(cell, splitter->quote);
        end = skip_spaces(splitter, text, end);
    } else {
        end = skip_spaces(splitter, text, end + cell.size);
        span.size = end - start;
    }
    splitter->cell_start = end + splitter->separator.size;
    return span;
}

/* Most cells stand in the text just as libcsv gives them, or so between two quotes. */
static inline bool locate_plain_cell(Splitter *splitter, Slice cell, Span *span) {
    const char *text = splitter->decoder->text.data + splitter->row_start + splitter->cell_start;
    size_t quoted = *text == splitter->quote, size = cell.size + 2 * quoted;
    if ((unsigned char)*text <= ' ' || splitter->separator.size > 1 ||
        (quoted && memchr(cell.data, splitter->quote, cell.size)) ||
        (text[size] != *splitter->separator.data && !is_line_end(text[size])))
        return false;
    *span = (Span){splitter->cell_start + quoted, cell.size, false};
    splitter->cell_start += size + 1;
    return true;
}

static void on_cell(void *data, size_t size, void *context) {
    Splitter *splitter = context;
    if (splitter->failed)
        return;
    if (!VECTOR_RESERVE(splitter->spans, 1)) {
        splitter->failed = !FAIL_MEMORY(splitter->decoder->error);
        return;
    }
    Span *span = &splitter->spans.items[splitter->spans.count++];
    if (!locate_plain_cell(splitter, (Slice){data, size}, span))
        *span = locate_cell(splitter, (Slice){data, size});
    if (span->size > splitter->limits->of[LIMIT_CELL])
        splitter->failed = !fail_long_cell(splitter, false);
    splitter->cell_line = splitter->line;
}

static void on_row_end(int byte, void *context) {
    (void)byte;
    ((Splitter *)context)->row_ended = true;
}

static size_t run_parser(Splitter *splitter, Slice bytes) {
    return csv_parse(&splitter->parser, bytes.data, bytes.size, on_cell, on_row_end, splitter);
}

/* Strict libcsv has refused `byte`. The one such case that is no error is the quote in `5" disk`.
 */
static bool parse_refused(Splitter *splitter, Slice byte) {
    Error *error = splitter->decoder->error;
    if (csv_error(&splitter->parser) != CSV_EPARSE)
        return FAIL_MEMORY(error);
    if (splitter->parser.quoted && splitter->line != splitter->cell_line)
        return FAIL_TABLE(
            error, cell_place(splitter),
            "a quote seems to be left open: the next one, on line %zu, has text after "
            "it; if quotes are plain text in this table, set quote to none",
            splitter->line);
    if (splitter->parser.quoted)
        return FAIL_TABLE(error, cell_place(splitter),
                          "there is text after a closing quote; double a quote inside a quoted "
                          "cell, or set quote to none if quotes are plain text in this table");
    csv_set_opts(&splitter->parser, OPTIONS & ~CSV_STRICT);
    size_t taken = run_parser(splitter, byte);
    csv_set_opts(&splitter->parser, OPTIONS);
    return taken == byte.size || FAIL_MEMORY(error);
}

static bool parse(Splitter *splitter, Slice bytes) {
    for (;;) {
        size_t taken = run_parser(splitter, bytes);
        if (splitter->failed || taken == bytes.size)
            return !splitter->failed;
        if (!parse_refused(splitter, (Slice){bytes.data + taken, 1}))
            return false;
        bytes = slice_from(bytes, taken + 1);
    }
}

static bool parse_piece(Splitter *splitter, Slice piece) {
    Slice separator = splitter->separator;
    for (const char *found; separator.size > 1 && (found = slice_find(piece, separator));) {
        if (!parse(splitter, slice_between(piece.data, found)) ||
            !parse(splitter, (Slice){&wide_separator, 1}))
            return false;
        piece = slice_between(found + separator.size, slice_end(piece));
    }
    return parse(splitter, piece);
}

/* The first line of `text` with its line end, or some whole characters of a long one. */
static Slice first_piece(Slice text) {
    Slice piece = slice_head(text, PIECE_SIZE);
    const char *end = memchr(piece.data, '\n', piece.size);
    if (end)
        piece = slice_between(piece.data, end + 1);
    end = memchr(piece.data, '\r', piece.size);
    if (end)
        return slice_between(piece.data, end + 1 + (end + 1 < slice_end(text) && end[1] == '\n'));
    while (piece.size < text.size && U8_IS_TRAIL(text.data[piece.size]))
        piece.size++;
    return piece;
}

/* Stops a cell or row that is sure to be too long before all of it is in memory. */
static bool check_unfinished_row(const Splitter *splitter) {
    const Limits *limits = splitter->limits;
    /* Quotes are doubled in the text, and may have spaces around them. */
    if (splitter->fed > splitter->cell_start + 2 * limits->of[LIMIT_CELL] + PIECE_SIZE)
        return fail_long_cell(splitter, splitter->parser.quoted);
    size_t held = splitter->fed + splitter->spans.count * sizeof(Span);
    if (held / 2 <= larger(limits->of[LIMIT_HOLD] / 2, 2 * limits->of[LIMIT_CELL]))
        return true;
    Error *error = splitter->decoder->error;
    limits_report(limits, LIMIT_HOLD, "a row", cell_place(splitter), error);
    error->code = XMLENRICH_ERROR_TABLE;
    return false;
}

static bool read_more(Splitter *splitter) {
    size_t used = splitter->mark_line ? splitter->mark : splitter->row_start;
    splitter->row_start -= used;
    splitter->mark = 0;
    return check_unfinished_row(splitter) && decoder_advance(splitter->decoder, used);
}

/* The text ends with a line end, so only a quote can keep its last row from ending. */
static bool check_end(const Splitter *splitter) {
    return decoder_check_end(splitter->decoder, splitter->line) &&
           (splitter->fed == 0 ||
            FAIL_TABLE(splitter->decoder->error, cell_place(splitter),
                       "a quote is left open; close it, or set quote to none if quotes are plain "
                       "text in this table"));
}

/* libcsv counts no lines, so it gets one at a time. At the end of the text no row has ended. */
static bool parse_row(Splitter *splitter) {
    splitter->row_start += splitter->fed;
    splitter->fed = splitter->cell_start = splitter->spans.count = splitter->unquoted.size = 0;
    splitter->cell_line = splitter->line;
    splitter->row_ended = false;
    while (!splitter->row_ended) {
        Slice rest = slice_from(row_text(splitter), splitter->fed);
        if (rest.size == 0) {
            if (splitter->decoder->ended)
                return check_end(splitter);
            if (!read_more(splitter))
                return false;
            continue;
        }
        Slice piece = first_piece(rest);
        if (!parse_piece(splitter, piece))
            return false;
        char last = piece.data[piece.size - 1];
        splitter->line += last == '\n' || last == '\r';
        splitter->fed += piece.size;
    }
    return true;
}

bool splitter_next(Splitter *splitter, Row *row) {
    do {
        row->line = splitter->line;
        if (!parse_row(splitter))
            return false;
    } while (splitter->row_ended && splitter->spans.count == 0);
    row->count = splitter->spans.count;
    if (!VECTOR_RESERVE(splitter->cells, row->count))
        return FAIL_MEMORY(splitter->decoder->error);
    const char *text = row_text(splitter).data, *unquoted = buffer_slice(&splitter->unquoted).data;
    for (size_t i = 0; i < row->count; i++) {
        Span span = splitter->spans.items[i];
        splitter->cells.items[i] = (Slice){(span.quoted ? unquoted : text) + span.start, span.size};
    }
    row->cells = splitter->cells.items;
    return true;
}

void splitter_mark(Splitter *splitter) {
    splitter->mark = splitter->row_start + splitter->fed;
    splitter->mark_line = splitter->line;
}

void splitter_rewind(Splitter *splitter) {
    splitter->row_start = splitter->mark;
    splitter->line = splitter->mark_line;
    splitter->fed = splitter->mark_line = 0;
}

void splitter_close(Splitter *splitter) {
    csv_free(&splitter->parser);
    free(splitter->spans.items);
    free(splitter->cells.items);
    buffer_free(&splitter->unquoted);
}
