#include "source/csv/sample.h"

#include "source/csv/cells.h"

/* A sample of long rows stops at ENOUGH_TEXT bytes once it has ENOUGH_ROWS. */
enum { ENOUGH_TEXT = 32 << 10, ENOUGH_ROWS = 16 };

static bool may_end_cell(const Dialect *dialect, char byte) {
    return is_line_end(byte) || is_usual_separator(byte) || (byte && byte == *dialect->separator);
}

/* The size of the properly quoted cell that `text` starts with, or 0. */
static size_t quoted_size(const Dialect *dialect, Slice text) {
    for (size_t at = 1; at + 1 < text.size; at++) {
        if (dialect->escape && text.data[at] == dialect->escape) {
            at++;
            continue;
        }
        if (text.data[at] != dialect->quote || text.data[++at] == dialect->quote)
            continue;
        size_t next = at;
        while (next + 1 < text.size && text.data[next] == ' ')
            next++;
        return may_end_cell(dialect, text.data[next]) ? at : 0;
    }
    return 0;
}

/* The size of the cell that `text` starts with. Quotes count after any of the usual separators, so
 * that a row ends in the same place whichever of them is tried. */
static size_t cell_size(const Dialect *dialect, Slice text) {
    Slice separator = slice_of(dialect->separator);
    size_t at = 0;
    for (bool may_open = true; at < text.size;) {
        Slice rest = slice_from(text, at);
        char byte = *rest.data;
        if (is_line_end(byte) || (separator.size && slice_starts(rest, separator)))
            break;
        if (dialect->escape && byte == dialect->escape)
            at += 2;
        else if (may_open && byte == dialect->quote)
            at += larger(quoted_size(dialect, rest), 1);
        else
            at++;
        bool starts_formula = dialect->reads_formulas && byte == '=';
        may_open = is_usual_separator(byte) || (may_open && (byte == ' ' || starts_formula));
    }
    return smaller(at, text.size);
}

static void add_cell(Outline *row, const Dialect *dialect, Slice cell) {
    cell = text_trim_invisible(cell);
    if (dialect->reads_formulas && slice_starts(cell, SLICE("=\"")))
        cell = slice_from(cell, 1);
    bool quoted =
        cell.size > 1 && *cell.data == dialect->quote && slice_end(cell)[-1] == dialect->quote;
    if (quoted)
        cell = text_trim_invisible((Slice){cell.data + 1, cell.size - 2});
    row->quoted += quoted;
    row->bare_texts += !quoted && cell_has_letter(cell) && !slice_is(cell, "NULL");
    if (row->count < OUTLINE_CELLS)
        row->cells[row->count] = cell;
    row->count++;
    if (cell.size) {
        row->filled++;
        row->filled_width = row->count;
    }
}

void outline_read(Outline *row, const Dialect *dialect, Slice text) {
    *row = (Outline){0};
    for (size_t i = 0; i < OUTLINE_CELLS; i++)
        row->cells[i] = SLICE("");
    Slice rest = text;
    for (;;) {
        Slice cell = slice_head(rest, cell_size(dialect, rest));
        add_cell(row, dialect, cell);
        rest = slice_from(rest, cell.size);
        if (rest.size == 0 || is_line_end(*rest.data))
            break;
        rest = slice_from(rest, strlen(dialect->separator));
        row->spaced += slice_starts(rest, SLICE(" "));
        row->in_numbers +=
            cell.size && rest.size && is_digit(slice_end(cell)[-1]) && is_digit(*rest.data);
    }
    row->whole = rest.size > 0;
    row->text = slice_between(text.data, slice_end(first_line_of(rest)));
}

static Slice without_indent(Slice text) {
    while (slice_starts(text, SLICE(" ")))
        text = slice_from(text, 1);
    return text;
}

/* Whether `text` starts with the configured comment mark. */
static bool comment_is_stated(const Dialect *dialect, Slice text) {
    /* Between spaces that separate, the mark would stand in a later cell. */
    if (*dialect->separator != ' ')
        text = without_indent(text);
    return *dialect->comment && slice_starts(text, slice_of(dialect->comment));
}

/* Whether the line has several words before any separator, and a space after that separator. */
static bool is_sentence(Slice line) {
    size_t size = 0;
    while (size < line.size && !is_usual_separator(line.data[size]))
        size++;
    bool splits = size + 1 < line.size && line.data[size + 1] != ' ';
    return !splits && cell_count_words(slice_head(line, size)) > 1;
}

/* Whether `text` starts as comments do and keys seldom do: "# note" or "#---", but not "#7". */
static bool comment_is_likely(Slice text) {
    text = without_indent(text);
    if (!slice_starts(text, SLICE("#")) || cell_starts_with(text, "# of "))
        return false;
    if (text.size == 1 || (text.data[1] && strchr(" \r\n#-=*!", text.data[1])))
        return true;
    return !is_digit(text.data[1]) && is_sentence(text_trim(first_line_of(text)));
}

static LineKind judge_likely(const Dialect *dialect, Slice text, size_t width, bool has_hash_keys) {
    Outline line;
    outline_read(&line, dialect, first_line_of(text));
    if (width == 1)
        return LINE_SEEMS_COMMENT;
    if (line.filled == 1)
        return LINE_IS_COMMENT;
    /* "##,heading" and "#-1,Oak" have a key of one word. */
    bool fits = line.filled_width <= width && line.count >= width;
    bool is_like_key =
        cell_count_words(line.cells[0]) == 1 || (has_hash_keys && !outline_is_spaced(&line));
    if (fits && is_like_key && *dialect->separator != ' ')
        return LINE_IS_ROW;
    return fits || !outline_is_spaced(&line) ? LINE_SEEMS_COMMENT : LINE_IS_COMMENT;
}

LineKind comment_judge(const Dialect *dialect, Slice text, size_t width, bool has_hash_keys) {
    if (dialect->comment)
        return comment_is_stated(dialect, text) ? LINE_IS_COMMENT : LINE_IS_ROW;
    if (!slice_starts(without_indent(text), SLICE("#")))
        return LINE_IS_ROW;
    if (comment_is_likely(text))
        return judge_likely(dialect, text, width, has_hash_keys);
    if (has_hash_keys || width == 1)
        return LINE_IS_ROW;
    Outline row;
    outline_read(&row, dialect, text);
    /* "#7,Oak, red" is a row that lacks quotes, and is to be refused. */
    bool too_wide = row.filled_width > width && !cell_has_digit(row.cells[0]);
    return row.count == 1 || too_wide ? LINE_SEEMS_COMMENT : LINE_IS_ROW;
}

/* Adds the row or comment that `text` starts with to the sample, and returns its text. */
static Slice take_row(Sample *sample, const Dialect *dialect, Slice text, size_t line,
                      bool *after_blank) {
    if (dialect->comment && comment_is_stated(dialect, text))
        return first_line_of(text);
    bool is_comment = !dialect->comment && comment_is_likely(text);
    Outline *row = &sample->rows[sample->count];
    outline_read(row, dialect, is_comment ? first_line_of(text) : text);
    row->line = line;
    row->after_blank = *after_blank;
    if (is_comment) {
        if (sample->count == 0 && cell_has_letter(row->text))
            sample->comment = *row;
        return row->text;
    }
    *after_blank = row->filled == 0;
    sample->count += row->filled && (row->whole || sample->count < 2);
    return row->text;
}

void sample_read(Sample *sample, const Dialect *dialect, Slice text) {
    sample->count = sample->size = 0;
    sample->comment = (Outline){0};
    size_t line = dialect->first_line;
    bool after_blank = false;
    while (sample->size < text.size && sample->count < SAMPLE_ROWS &&
           (sample->size < ENOUGH_TEXT || sample->count < ENOUGH_ROWS)) {
        Slice taken = take_row(sample, dialect, slice_from(text, sample->size), line, &after_blank);
        line += count_lines(taken);
        sample->size += taken.size;
    }
}
