#include "source/csv/misreading.h"

#include "source/csv/cells.h"
#include "source/csv/sample.h"

/* Whether the backslash at `at` is that of C:\ or .\, or starts a path such as \\server. */
static bool starts_path(Slice text, size_t at) {
    const char *here = text.data + at;
    bool doubled = at + 1 < text.size && here[1] == '\\';
    if (doubled)
        return (at == 0 || strchr("\t,;|\"\r\n", here[-1])) && at + 2 < text.size &&
               (is_ascii_letter(here[2]) || is_digit(here[2]));
    if (at >= 2 && here[-1] == ':')
        return is_ascii_letter(here[-2]) && (at == 2 || !is_ascii_letter(here[-3]));
    return at >= 1 && here[-1] == '.' && (at == 1 || strchr(".\t,;|\"\r\n", here[-2]));
}

/* Whether `text` has a backslash that no database dump would write, such as those of C:\dir. */
static bool has_plain_backslash(Slice text) {
    for (size_t at = 0; at < text.size; at += 2) {
        const char *found = memchr(text.data + at, '\\', text.size - at);
        if (!found)
            break;
        at = (size_t)(found - text.data);
        if (starts_path(text, at))
            return true;
        if (at + 1 == text.size)
            break;
        bool is_null = found[1] == 'N' && (at + 2 == text.size || !is_ascii_letter(found[2]));
        if (!is_null && !strchr("tnr0\\\"',;|.\t\r\n", found[1]))
            return true;
    }
    return false;
}

void misreading_init(Misreading *misreading, const Splitter *splitter, const SourceRead *read) {
    const FileSpec *spec = &read->spec->file;
    *misreading = (Misreading){.splitter = splitter,
                               .read = read,
                               .checks_escapes = !spec->escape.text && !spec->has_rules,
                               .checks_single_quotes = !spec->quote.text && splitter->quote == '"'};
    if (splitter->sees_backslash)
        misreading->has_plain_backslashes = has_plain_backslash(decoder_window(splitter->decoder));
}

static Place place_of(const Misreading *misreading, const CsvRow *row) {
    return (Place){misreading->splitter->decoder->source.name, row->line, 0};
}

static bool ends_with_escape(Slice cell) {
    size_t count = 0;
    while (count < cell.size && cell.data[cell.size - 1 - count] == '\\')
        count++;
    return count % 2 == 1;
}

static bool has_backslash_before_letter(Slice cell) {
    for (size_t i = 0; i + 1 < cell.size; i++)
        if (cell.data[i] == '\\' && is_ascii_letter(cell.data[i + 1]))
            return true;
    return false;
}

/* Whether the backslash that ends cell `index` seems to escape the quote or separator after it. */
static bool escapes_cell_end(const Misreading *misreading, const CsvRow *row, size_t index,
                             size_t last_stray_quote) {
    const Splitter *splitter = misreading->splitter;
    Slice cell = row->cells[index];
    if (splitter_was_quoted(splitter, index))
        return index < last_stray_quote;
    if (cell.size == 1 || has_plain_backslash(cell) || has_backslash_before_letter(cell))
        return false;
    if (index + 1 == row->count)
        return *splitter->separator.data == '\t' && !misreading->has_plain_backslashes;
    return !misreading->has_plain_backslashes || slice_starts(row->cells[index + 1], SLICE(" "));
}

/* Whether a cell, all of whose backslashes may be escapes, has one that is likely to be. */
static bool holds_escape(const Splitter *splitter, Slice cell, bool was_quoted) {
    /* Quotes that were doubled show that this is JSON or the like in plain CSV. */
    if (was_quoted && memchr(cell.data, splitter->quote, cell.size))
        return false;
    const char *likely = *splitter->separator.data == '\t' ? "\\\"'tnr" : "\\\"'";
    for (size_t i = 0; i + 1 < cell.size; i++)
        if (cell.data[i] == '\\' && cell.data[i + 1] && strchr(likely, cell.data[i + 1]))
            return true;
    return false;
}

/* The index of the last unquoted cell that ends with a quote, or 0. */
static size_t find_last_stray_quote(const Splitter *splitter, const CsvRow *row) {
    for (size_t i = row->count; i-- > 1;) {
        Slice cell = text_trim(row->cells[i]);
        if (cell.size && slice_end(cell)[-1] == splitter->quote &&
            !splitter_was_quoted(splitter, i))
            return i;
    }
    return 0;
}

static bool check_escapes(Misreading *misreading, const CsvRow *row) {
    const Splitter *splitter = misreading->splitter;
    if (!misreading->has_plain_backslashes)
        misreading->has_plain_backslashes = has_plain_backslash(row->text);
    size_t last_stray_quote = find_last_stray_quote(splitter, row);
    for (size_t i = 0; i < row->count; i++) {
        Slice cell = row->cells[i];
        bool was_quoted = splitter_was_quoted(splitter, i);
        bool found =
            ends_with_escape(cell) && escapes_cell_end(misreading, row, i, last_stray_quote);
        if (!found && !misreading->has_plain_backslashes)
            found =
                (slice_is(cell, "\\N") && !was_quoted) || holds_escape(splitter, cell, was_quoted);
        if (found)
            return FAIL_TABLE(misreading->read->error, place_of(misreading, row),
                              "the backslash in '%.*s' may be an escape; set escape to backslash "
                              "if it is, or to none if backslashes are plain text in this table",
                              SHOWN(cell));
    }
    return true;
}

/* Fails if a single quote opens one cell and closes a later one, as in 7,'Oak, red'. */
static bool check_single_quotes(const Misreading *misreading, const CsvRow *row) {
    const Slice *opening = NULL;
    for (size_t i = 0; i < row->count; i++) {
        Slice cell = text_trim(row->cells[i]);
        if (cell.size == 0)
            continue;
        bool opens = *cell.data == '\'', closes = slice_end(cell)[-1] == '\'';
        if (!opens && !closes)
            continue;
        if (splitter_was_quoted(misreading->splitter, i))
            continue;
        if (opening && !opens)
            return FAIL_TABLE(misreading->read->error, place_of(misreading, row),
                              "the cell that starts with %.*s seems to be in single quotes; set "
                              "quote to ' if it is, or to \" if they are plain text in this table",
                              SHOWN(text_trim(*opening)));
        opening = closes ? NULL : &row->cells[i];
    }
    return true;
}

/* Whether a line inside a quoted cell would be a row like the one that starts with `first`. */
static bool is_like_row(const Outline *line, const Outline *first, size_t width) {
    return line->count == width && outline_is_spaced(line) <= outline_is_spaced(first) &&
           cell_is_numeric(line->cells[0]) == cell_is_numeric(first->cells[0]);
}

/* Whether the row's lines would be rows if quotes were plain text, as two ditto marks are. */
static bool has_swallowed_rows(const Splitter *splitter, const CsvRow *row, size_t width) {
    Dialect plain = {.quote = NO_QUOTE};
    memcpy(plain.separator, splitter->separator.data, splitter->separator.size);
    Outline first, line;
    outline_read(&first, &plain, row->text);
    size_t lines = 0, rows = 0;
    for (size_t at = first.text.size; at < row->text.size; at += line.text.size) {
        outline_read(&line, &plain, slice_from(row->text, at));
        lines += line.filled > 0;
        rows += is_like_row(&line, &first, width);
    }
    if (width == 1)
        return first.cells[0].size == 1 || lines > 1;
    return first.count >= width && 2 * rows > lines;
}

bool misreading_examine(Misreading *misreading, const CsvRow *row, size_t width) {
    const Splitter *splitter = misreading->splitter;
    Slice text = row->text;
    if (splitter->sees_backslash && misreading->checks_escapes &&
        memchr(text.data, '\\', text.size) && !check_escapes(misreading, row))
        return false;
    if (splitter->sees_apostrophe && misreading->checks_single_quotes &&
        memchr(text.data, '\'', text.size) && !check_single_quotes(misreading, row))
        return false;
    if (splitter->line > row->line + 1 && !misreading->warned_swallowed &&
        has_swallowed_rows(splitter, row, width)) {
        misreading->warned_swallowed = true;
        send_warning(misreading->read->warnings, place_of(misreading, row),
                     "a quoted cell runs from here to line %zu, and seems to have swallowed whole "
                     "rows; if quotes are plain text in this table, set quote to none",
                     splitter->line - 1);
    }
    return true;
}
