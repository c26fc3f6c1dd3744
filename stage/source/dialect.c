#include "source/dialect.h"

#include "base/text.h"

static const char candidates[] = {'\t', ',', ';', '|'};
enum { TAB, COMMA, CANDIDATES = sizeof candidates };

/* How much text to have in view when judging a row. */
enum { VIEW = 64 << 10 };

/* The text that is still to be looked at starts `at` bytes into the decoder's window. */
typedef struct {
    Dialect *dialect;
    Decoder *decoder;
    size_t at;
} Preamble;

/* A row as far as it can be made out before the separator is known. */
typedef struct {
    size_t size; /* with its line end */
    bool whole;  /* the line end was in view */
    size_t counts[CANDIDATES];
} Outline;

static bool may_end_cell(const Dialect *dialect, char byte) {
    return is_line_end(byte) || memchr(candidates, byte, CANDIDATES) ||
           (byte && byte == dialect->separator[0]);
}

/* The size of the properly quoted cell that `text` starts with, or 0. A stray quote in a line that
 * is to be skipped must not swallow the rows below it. */
static size_t quoted_size(const Dialect *dialect, Slice text) {
    for (size_t at = 1; at + 1 < text.size; at++) {
        if (text.data[at] != dialect->quote || text.data[++at] == dialect->quote)
            continue;
        size_t next = at;
        while (next + 1 < text.size && text.data[next] == ' ')
            next++;
        return may_end_cell(dialect, text.data[next]) ? at : 0;
    }
    return 0;
}

static Outline outline_row(const Dialect *dialect, Slice text) {
    Outline row = {0};
    for (bool cell_starts = true; row.size < text.size && !row.whole;) {
        Slice rest = slice_from(text, row.size);
        char byte = *rest.data;
        size_t quoted = cell_starts && byte == dialect->quote ? quoted_size(dialect, rest) : 0;
        row.size += quoted ? quoted : slice_starts(rest, SLICE("\r\n")) ? 2 : 1;
        row.whole = is_line_end(byte);
        for (size_t i = 0; i < CANDIDATES; i++)
            row.counts[i] += !quoted && byte == candidates[i];
        cell_starts = may_end_cell(dialect, byte) || (cell_starts && byte == ' ');
    }
    return row;
}

static size_t count_lines(Slice text) {
    size_t lines = slice_count(text, '\r');
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r');
    return lines;
}

static Slice in_view(const Preamble *preamble) {
    return slice_from(decoder_window(preamble->decoder), preamble->at);
}

static bool pass(Preamble *preamble, size_t size) {
    preamble->dialect->first_line += count_lines(slice_head(in_view(preamble), size));
    preamble->at += size;
    while (in_view(preamble).size < VIEW && !preamble->decoder->ended) {
        if (!decoder_advance(preamble->decoder, preamble->at))
            return false;
        preamble->at = 0;
    }
    return true;
}

static bool skip_rows(Preamble *preamble, size_t count) {
    while (count && in_view(preamble).size) {
        Outline row = outline_row(preamble->dialect, in_view(preamble));
        count -= row.whole;
        if (!pass(preamble, row.size))
            return false;
    }
    return true;
}

static void offer_separator(Dialect *dialect, Slice separator) {
    if (!*dialect->separator && separator.size < sizeof dialect->separator)
        memcpy(dialect->separator, separator.data, separator.size);
}

/* If `text` starts with Excel's line "sep=;", takes its separator and returns its size. */
static size_t read_hint(Dialect *dialect, Slice text) {
    Slice row = slice_head(text, outline_row(dialect, text).size), hint = row;
    while (hint.size && is_line_end(hint.data[hint.size - 1]))
        hint.size--;
    if (hint.size > 2 && hint.data[0] == '"' && hint.data[hint.size - 1] == '"')
        hint = (Slice){hint.data + 1, hint.size - 2};
    const Slice prefix = SLICE("sep=");
    if (hint.size <= prefix.size || !slice_equal_caseless(slice_head(hint, prefix.size), prefix))
        return 0;
    Slice separator = slice_from(hint, prefix.size);
    size_t size = 0;
    if (text_next(separator, &size) <= 0 || size != separator.size)
        return 0;
    offer_separator(dialect, separator);
    return row.size;
}

/* Leaves the separator unset if the row has only one cell. */
static bool choose_separator(const Preamble *preamble, const Outline *row, size_t line) {
    size_t best = TAB;
    if (!row->counts[TAB])
        for (size_t i = COMMA; i < CANDIDATES; i++)
            best = row->counts[i] > row->counts[best] ? i : best;
    if (!row->counts[best])
        return true;
    for (size_t i = best + 1; best != TAB && i < CANDIDATES; i++)
        if (row->counts[i] == row->counts[best])
            return FAIL_TABLE(preamble->decoder->error,
                              ((Place){preamble->decoder->source.name, line, 0}),
                              "'%c' and '%c' both split this row into %zu cells; set separator",
                              candidates[best], candidates[i], row->counts[i] + 1);
    offer_separator(preamble->dialect, (Slice){&candidates[best], 1});
    return true;
}

static bool detect_separator(const Preamble *preamble) {
    Dialect *dialect = preamble->dialect;
    Slice text = in_view(preamble);
    size_t line = dialect->first_line;
    for (size_t rows = 0; !*dialect->separator && text.size && rows <= MOST_TITLE_ROWS;) {
        Outline row = outline_row(dialect, text);
        Slice content = slice_head(text, row.size);
        if (text_trim(content).size) {
            rows++;
            if (!choose_separator(preamble, &row, line))
                return false;
        }
        line += count_lines(content);
        text = slice_from(text, row.size);
    }
    offer_separator(dialect, SLICE(","));
    return true;
}

static bool check_quote(const Dialect *dialect, const FileSpec *spec, Error *error) {
    Place place = spec->quote.text ? spec->quote.place : spec->separator.place;
    if (is_xml_space(dialect->quote))
        return FAIL_CONFIG(error, place, "quote cannot be white space");
    if (is_line_end(dialect->separator[0]))
        return FAIL_CONFIG(error, spec->separator.place, "separator cannot be a line end");
    return dialect->quote != dialect->separator[0] ||
           FAIL_CONFIG(error, place, "separator and quote cannot both be '%c'", dialect->quote);
}

bool dialect_read(Dialect *dialect, Decoder *decoder, const FileSpec *spec) {
    *dialect = (Dialect){.quote = '"', .first_line = decoder->source.first_line};
    if (spec->quote.text)
        dialect->quote = (char)(*spec->quote.text ? *spec->quote.text : NO_QUOTE);
    if (spec->separator.text)
        offer_separator(dialect, slice_of(spec->separator.text));
    Preamble preamble = {dialect, decoder, 0};
    /* The hint counts even if skipRows covers it. */
    read_hint(dialect, in_view(&preamble));
    return skip_rows(&preamble, spec->skip_rows.value) &&
           pass(&preamble, read_hint(dialect, in_view(&preamble))) && detect_separator(&preamble) &&
           check_quote(dialect, spec, decoder->error) && decoder_advance(decoder, preamble.at);
}

const char *dialect_separator_name(const Dialect *dialect) {
    return *dialect->separator == '\t' ? "tab" : dialect->separator;
}
