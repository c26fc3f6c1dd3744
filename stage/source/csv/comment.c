#include "source/csv/comment.h"

#include "source/csv/cells.h"
#include "source/csv/sample.h"

static Slice without_indent(Slice text) {
    while (slice_starts(text, SLICE(" ")))
        text = slice_from(text, 1);
    return text;
}

bool comment_is_stated(const Dialect *dialect, Slice text) {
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

bool comment_is_likely(Slice text) {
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
