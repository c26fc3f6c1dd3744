#include "source/csv/splitter.h"

#include "source/csv/cells.h"

/* libcsv's separator is one byte, so a longer one is given to it as this, which UTF-8 lacks. */
static const char wide_separator = '\xFE';

enum {
    OPTIONS = CSV_STRICT | CSV_REPALL_NL,
    BLOCK_SIZE = 1 << 20, /* libcsv's buffer grows by this much, not by doubling */
    PIECE_SIZE = 1024,    /* how far to look for a line end at a time */
};

static void survey_window(Splitter *splitter) {
    Slice window = decoder_window(splitter->decoder);
    splitter->sees_return = memchr(window.data, '\r', window.size) != NULL;
    splitter->sees_equals = splitter->reads_formulas && memchr(window.data, '=', window.size);
    splitter->sees_backslash = memchr(window.data, '\\', window.size) != NULL;
    splitter->sees_apostrophe = memchr(window.data, '\'', window.size) != NULL;
}

/* The size up to which a row can reach no limit; 0 if no row of this dialect is plain. */
static size_t longest_plain_row(const Splitter *splitter) {
    char separator = *splitter->separator.data, quote = splitter->quote;
    if (!splitter->decoder->marker || splitter->separator.size != 1 || is_line_end(separator) ||
        (unsigned char)quote <= ' ' || quote == separator)
        return 0;
    size_t held = splitter->limits->of[LIMIT_HOLD] / (1 + sizeof(CellSpan));
    return smaller(splitter->limits->of[LIMIT_CELL], larger(held, PIECE_SIZE));
}

void splitter_open(Splitter *splitter, Decoder *decoder, const Dialect *dialect,
                   const Limits *limits) {
    Slice separator = slice_of(dialect->separator);
    *splitter = (Splitter){.decoder = decoder,
                           .limits = limits,
                           .separator = separator,
                           .quote = dialect->quote,
                           .escape = dialect->escape,
                           .reads_formulas = dialect->reads_formulas,
                           .line = dialect->first_line};
    splitter->plain_dialect = plain_dialect(*separator.data, dialect->quote);
    splitter->longest_plain = longest_plain_row(splitter);
    survey_window(splitter);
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

/* libcsv's callbacks cannot return a failure, so they set `failed`. */
static void stop_for_memory(Splitter *splitter) {
    (void)FAIL_MEMORY(splitter->decoder->error);
    splitter->failed = true;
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

/* libcsv strips the spaces around a cell and does not say where the cell stood. Finding the cell in
 * the row's text gets the spaces back, and saves copying a cell that has no quotes. */
__attribute__((noinline)) static CellSpan locate_cell(Splitter *splitter, Slice cell) {
    const char *text = row_text(splitter).data;
    size_t start = splitter->cell_start, end = skip_spaces(splitter, text, start);
    CellSpan span = {.start = start, .quoted = text[end] == splitter->quote};
    if (span.quoted) {
        span.start = splitter->unquoted.size;
        add_unquoted(splitter, cell);
        span.size = splitter->unquoted.size - span.start;
        if (splitter->unquoted.failed)
            stop_for_memory(splitter);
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
static inline bool locate_plain_cell(Splitter *splitter, Slice cell, CellSpan *span) {
    const char *text = splitter->decoder->text.data + splitter->row_start + splitter->cell_start;
    size_t quoted = *text == splitter->quote, size = cell.size + 2 * quoted;
    if ((unsigned char)*text <= ' ' || splitter->separator.size > 1 ||
        (quoted && memchr(cell.data, splitter->quote, cell.size)) ||
        (text[size] != *splitter->separator.data && !is_line_end(text[size])))
        return false;
    *span = (CellSpan){splitter->cell_start + quoted, cell.size, false};
    splitter->cell_start += size + 1;
    return true;
}

static void on_cell(void *data, size_t size, void *context) {
    Splitter *splitter = context;
    if (splitter->failed)
        return;
    if (!VECTOR_RESERVE(splitter->spans, 1)) {
        stop_for_memory(splitter);
        return;
    }
    CellSpan *span = &splitter->spans.items[splitter->spans.count++];
    if (!locate_plain_cell(splitter, (Slice){data, size}, span))
        *span = locate_cell(splitter, (Slice){data, size});
    if (span->size > splitter->limits->of[LIMIT_CELL]) {
        fail_long_cell(splitter, false);
        splitter->failed = true;
    }
    splitter->cell_line = splitter->line;
}

/* What PostgreSQL and MySQL write after a backslash, and the characters that they mean. */
static const char escape_letters[] = "tnrbfv0Z", meanings[] = "\t\n\r\b\f\v\0\x1A";

static void add_escaped(Buffer *out, char escape, char byte, bool is_separator) {
    const char *letter = escape == '\\' && byte ? strchr(escape_letters, byte) : NULL;
    if (letter) {
        buffer_add_byte(out, meanings[letter - escape_letters]);
        return;
    }
    /* Some programs escape only quotes and separators, and leave C:\dir as it is. */
    if (byte != escape && !is_separator &&
        (is_ascii_letter(byte) || is_digit(byte) || (signed char)byte < 0))
        buffer_add_byte(out, escape);
    buffer_add_byte(out, byte);
}

/* Appends `text` with its escapes decoded and each doubled `quote` made single. */
static void add_unescaped(Buffer *out, Slice text, char escape, char quote, Slice separator) {
    if (escape == '\\' && slice_is(text, "\\N"))
        return;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == escape && i + 1 < text.size) {
            i++;
            add_escaped(out, escape, text.data[i], slice_starts(slice_from(text, i), separator));
            continue;
        }
        buffer_add_byte(out, byte);
        i += byte == quote;
    }
}

/* Appends a cell to `unquoted` with its escapes decoded. The cell is taken from the row's text,
 * since libcsv was given other bytes in place of each escape. */
static void on_escaped_cell(void *data, size_t size, void *context) {
    Splitter *splitter = context;
    size_t start = splitter->cell_start, kept = splitter->unquoted.size;
    on_cell(data, size, context);
    if (splitter->failed)
        return;
    Slice raw = {row_text(splitter).data + start,
                 splitter->cell_start - splitter->separator.size - start};
    if (!memchr(raw.data, splitter->escape, raw.size))
        return;
    char quote = NO_QUOTE;
    if (splitter_was_quoted(splitter, splitter->spans.count - 1)) {
        quote = splitter->quote;
        raw = text_trim(raw);
        raw = (Slice){raw.data + 1, raw.size - 2};
    }
    splitter->unquoted.size = kept;
    add_unescaped(&splitter->unquoted, raw, splitter->escape, quote, splitter->separator);
    VECTOR_LAST(splitter->spans) = (CellSpan){kept, splitter->unquoted.size - kept, true};
    if (splitter->unquoted.failed)
        stop_for_memory(splitter);
}

static void on_row_end(int byte, void *context) {
    (void)byte;
    ((Splitter *)context)->row_ended = true;
}

static size_t run_parser(Splitter *splitter, Slice bytes) {
    return csv_parse(&splitter->parser, bytes.data, bytes.size,
                     splitter->escape ? on_escaped_cell : on_cell, on_row_end, splitter);
}

/* Whether a quote in the row so far follows a backslash that was not read as an escape. */
static bool has_escaped_quote(const Splitter *splitter) {
    char pair[] = {'\\', splitter->quote};
    Slice text = row_text(splitter);
    size_t size = splitter->fed + first_line_of(slice_from(text, splitter->fed)).size;
    return !splitter->escape && slice_find(slice_head(text, size), (Slice){pair, sizeof pair});
}

static bool fail_escaped_quote(const Splitter *splitter) {
    return FAIL_TABLE(splitter->decoder->error, cell_place(splitter),
                      "a quote in this row seems to be escaped with a backslash; set escape to "
                      "backslash, or double the quote");
}

/* Strict libcsv has refused `byte`. The one such case that is no error is the quote in `5" disk`.
 */
static bool parse_refused(Splitter *splitter, Slice byte) {
    Error *error = splitter->decoder->error;
    if (csv_error(&splitter->parser) != CSV_EPARSE)
        return FAIL_MEMORY(error);
    if (splitter->parser.quoted && has_escaped_quote(splitter))
        return fail_escaped_quote(splitter);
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

/* libcsv knows no escapes, so it is given letters in place of each. */
__attribute__((noinline)) static bool parse_escaped_piece(Splitter *splitter, Slice piece) {
    char masked[PIECE_SIZE + U8_MAX_LENGTH];
    for (size_t i = 0; i < piece.size; i++) {
        char byte = piece.data[i];
        bool was_escaped = splitter->is_escaped;
        if (was_escaped)
            splitter->is_escaped = slice_starts(slice_from(piece, i), SLICE("\r\n"));
        else
            splitter->is_escaped = byte == splitter->escape;
        masked[i] = byte;
        if (was_escaped || splitter->is_escaped)
            masked[i] = 'x';
    }
    return parse_piece(splitter, (Slice){masked, piece.size});
}

/* The first line of `text` with its line end, or some whole characters of a long one. */
static Slice first_piece(const Splitter *splitter, Slice text) {
    Slice piece = slice_head(text, PIECE_SIZE);
    const char *end = memchr(piece.data, '\n', piece.size);
    if (end)
        piece = slice_between(piece.data, end + 1);
    if (end && !splitter->sees_return)
        return piece;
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
    size_t held = splitter->fed + splitter->spans.count * sizeof(CellSpan);
    if (held / 2 <= larger(limits->of[LIMIT_HOLD] / 2, 2 * limits->of[LIMIT_CELL]))
        return true;
    Error *error = splitter->decoder->error;
    limits_report(limits, LIMIT_HOLD, "a row", cell_place(splitter), error);
    error->code = XMLENRICH_ERROR_TABLE;
    return false;
}

static bool read_more(Splitter *splitter) {
    size_t used = splitter->row_start;
    splitter->row_start = 0;
    if (!decoder_advance(splitter->decoder, used))
        return false;
    survey_window(splitter);
    return true;
}

/* The text ends with a line end, so only a quote or an escape can keep its last row from ending. */
static bool fail_unfinished(const Splitter *splitter) {
    Error *error = splitter->decoder->error;
    if (!decoder_check_end(splitter->decoder, splitter->line))
        return false;
    if (!splitter->parser.quoted)
        return FAIL_TABLE(error, cell_place(splitter),
                          "the table ends with an escape character; double it, or set escape to "
                          "none if it is plain text in this table");
    if (has_escaped_quote(splitter))
        return fail_escaped_quote(splitter);
    return FAIL_TABLE(error, cell_place(splitter),
                      "a quote is left open; close it, or set quote to none if quotes are plain "
                      "text in this table");
}

/* libcsv counts no lines, so it gets one at a time. */
static bool parse_row(Splitter *splitter) {
    splitter->row_ended = false;
    while (!splitter->row_ended) {
        Slice rest = slice_from(row_text(splitter), splitter->fed);
        if (rest.size == 0) {
            if (splitter->decoder->ended)
                return fail_unfinished(splitter);
            if (!read_more(splitter))
                return false;
            continue;
        }
        Slice piece = first_piece(splitter, rest);
        if (splitter->escape ? !parse_escaped_piece(splitter, piece)
                             : !parse_piece(splitter, piece))
            return false;
        char last = piece.data[piece.size - 1];
        splitter->line += last == '\n' || last == '\r';
        splitter->fed += piece.size;
        if (!splitter->row_ended && !check_unfinished_row(splitter))
            return false;
    }
    return true;
}

bool splitter_fill(Splitter *splitter, Slice *text) {
    while (row_text(splitter).size < PEEK_SIZE && !splitter->decoder->ended)
        if (!read_more(splitter))
            return false;
    *text = row_text(splitter);
    return text->size || decoder_check_end(splitter->decoder, splitter->line);
}

/* The index of the cell that ends a formula such as ="a,b", if cell `first` starts one that the
 * separator has split; or else `first`. */
static size_t find_formula_end(const Splitter *splitter, size_t first, size_t count) {
    Slice cell = text_trim(splitter->cells.items[first]);
    if (!slice_starts(cell, SLICE("=\"")) || slice_count(cell, '"') > 1)
        return first;
    for (size_t i = first; i < count && !splitter_was_quoted(splitter, i); i++) {
        cell = text_trim(splitter->cells.items[i]);
        const char *quote = i > first ? memchr(cell.data, '"', cell.size) : NULL;
        if (quote)
            return quote + 1 == slice_end(cell) ? i : first;
    }
    return first;
}

/* Makes one cell of each split formula, and returns the new number of cells. */
static size_t join_formulas(Splitter *splitter, size_t count) {
    Slice *cells = splitter->cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++, kept++) {
        size_t last = find_formula_end(splitter, i, count);
        splitter->spans.items[kept] = splitter->spans.items[i];
        cells[kept] = slice_between(cells[i].data, slice_end(cells[last]));
        i = last;
    }
    return kept;
}

/* Excel keeps the zeros of 007 if the cell is the formula ="007". */
static void unwrap_formulas(Splitter *splitter, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Slice cell = splitter->cells.items[i];
        if (cell.size < 3 || (*cell.data != '=' && *cell.data != ' '))
            continue;
        cell = text_trim(cell);
        if (cell.size < 3 || !slice_starts(cell, SLICE("=\"")) || slice_end(cell)[-1] != '"')
            continue;
        Slice inner = {cell.data + 2, cell.size - 3};
        if (!memchr(inner.data, '"', inner.size))
            splitter->cells.items[i] = inner;
    }
}

bool splitter_next_by_libcsv(Splitter *splitter, CsvRow *row) {
    row->line = splitter->cell_line = splitter->line;
    splitter->cell_start = splitter->spans.count = splitter->cells.count = 0;
    buffer_clear(&splitter->unquoted);
    if (!parse_row(splitter))
        return false;
    row->count = splitter->spans.count;
    if (!VECTOR_RESERVE(splitter->cells, row->count))
        return FAIL_MEMORY(splitter->decoder->error);
    const char *text = row_text(splitter).data, *unquoted = buffer_slice(&splitter->unquoted).data;
    for (size_t i = 0; i < row->count; i++) {
        CellSpan span = splitter->spans.items[i];
        splitter->cells.items[i] = (Slice){(span.quoted ? unquoted : text) + span.start, span.size};
    }
    if (splitter->sees_equals && memchr(text, '=', splitter->fed)) {
        row->count = join_formulas(splitter, row->count);
        unwrap_formulas(splitter, row->count);
    }
    row->cells = splitter->cells.items;
    row->text = (Slice){text, splitter->fed};
    return true;
}

void splitter_skip(Splitter *splitter, size_t size) {
    splitter->line += count_lines(slice_head(row_text(splitter), size));
    splitter->row_start += size;
}

bool splitter_skip_line(Splitter *splitter) {
    for (Slice text = row_text(splitter); text.size;) {
        Slice line = first_line_of(text);
        splitter_skip(splitter, line.size);
        if (is_line_end(slice_end(line)[-1]))
            break;
        if (!splitter_peek(splitter, &text))
            return false;
    }
    return true;
}

bool splitter_was_quoted(const Splitter *splitter, size_t cell) {
    if (splitter->is_plain) {
        const char *start = splitter->cells.items[cell].data;
        return start != row_text(splitter).data && start[-1] == splitter->quote;
    }
    CellSpan span = splitter->spans.items[cell];
    return span.quoted ||
           (span.start && row_text(splitter).data[span.start - 1] == splitter->quote);
}

void splitter_close(Splitter *splitter) {
    csv_free(&splitter->parser);
    free(splitter->spans.items);
    free(splitter->cells.items);
    buffer_free(&splitter->unquoted);
}
