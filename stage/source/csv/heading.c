#include "source/csv/heading.h"

#include "source/csv/cells.h"

enum { MAX_TITLE_ROWS = 30 };

/* Labels so common that a row which has them is likely a header. */
static const char *const usual_labels[] = {
    "id",      "key",      "code",   "name",    "label", "value",       "title",   "type",
    "number",  "sku",      "ean",    "isbn",    "url",   "host",        "domain",  "path",
    "network", "address",  "email",  "country", "city",  "date",        "price",   "from",
    "to",      "category", "term",   "word",    "tag",   "description", "product", "item",
    "nr",      "nom",      "nombre", "nome",    "naam",  "bezeichnung", NULL};

/* The index of the usual label that the cell is, or SIZE_MAX. */
static size_t usual_label_of(Slice cell) {
    if (slice_starts(cell, SLICE("#")))
        cell = text_trim(slice_from(cell, 1));
    for (size_t i = 0; usual_labels[i]; i++)
        if (slice_equal_caseless(cell, slice_of(usual_labels[i])))
            return i;
    return SIZE_MAX;
}

bool heading_is_usual_label(Slice cell) {
    return usual_label_of(cell) != SIZE_MAX;
}

/* How many different `usual_labels` the row has. */
static size_t count_usual_labels(const Outline *row) {
    uint64_t seen = 0;
    for (size_t i = 0; i < OUTLINE_CELLS; i++) {
        size_t label = usual_label_of(row->cells[i]);
        if (label != SIZE_MAX)
            seen |= (uint64_t)1 << label;
    }
    return (size_t)__builtin_popcountll(seen);
}

/* Whether two thirds of the column's filled cells below row `above` have digits. */
static bool has_digits_below(const Sample *sample, size_t above, size_t column) {
    size_t filled = 0, with_digits = 0;
    for (size_t i = above + 1; i < sample->count; i++) {
        filled += sample->rows[i].cells[column].size > 0;
        with_digits += cell_has_digit(sample->rows[i].cells[column]);
    }
    return filled && 3 * with_digits >= 2 * filled;
}

/* Whether the row has a number where the rows below it have. */
static bool looks_like_data(const Sample *sample, size_t index) {
    const Outline *row = &sample->rows[index];
    for (size_t i = 0; i < OUTLINE_CELLS; i++)
        if (cell_is_numeric(row->cells[i]) &&
            (index + 1 == sample->count || has_digits_below(sample, index, i)))
            return true;
    return false;
}

/* Whether a row has a word that stands for a missing value, which no header has. */
static bool has_placeholder(const Outline *row) {
    static const char *const words[] = {"n/a",  "#n/a", "na",      "n.a.", "nan", "null", "\\N",
                                        "none", "nil",  "unknown", "tbd",  "tba", "k.a.", NULL};
    for (size_t i = 0; i < OUTLINE_CELLS; i++)
        for (size_t j = 0; words[j]; j++)
            if (slice_equal_caseless(row->cells[i], slice_of(words[j])))
                return true;
    return false;
}

/* Whether the row has a word right above a column of digits, as a header has. */
static bool heads_digits(const Sample *sample, size_t index) {
    if (index + 1 == sample->count || looks_like_data(sample, index))
        return false;
    const Outline *row = &sample->rows[index];
    for (size_t i = 0; i < OUTLINE_CELLS; i++)
        if (cell_has_letter(row->cells[i]) && !cell_has_digit(row->cells[i]) &&
            cell_has_digit(row[1].cells[i]) && has_digits_below(sample, index, i))
            return true;
    return false;
}

static bool looks_like_header(const Sample *sample, size_t index) {
    return heads_digits(sample, index) ||
           (count_usual_labels(&sample->rows[index]) && !looks_like_data(sample, index));
}

/* Whether the cell is a path, a URL, a host or a mail address, which no title or label is. */
static bool is_address(Slice cell) {
    if (cell.size == 0 || cell_count_words(cell) > 1)
        return false;
    return *cell.data == '/' || slice_find(cell, SLICE("://")) || slice_count(cell, '@') ||
           slice_starts(cell, SLICE("www.")) || slice_count(cell, '?');
}

static bool is_fence(const Outline *row) {
    return row->filled == 1 && slice_starts(row->cells[0], SLICE("```"));
}

static bool has_one_cell(const Outline *row, bool has_labels) {
    /* Without labels, "7," is a key that has no value. */
    if (!has_labels || row->count == 1)
        return row->count == 1;
    /* ",name" is a header whose index column has no label, as data frames are saved. */
    return row->filled == 1 && row->filled_width < row->count;
}

/* The rows of one cell at the top of a sample, and how the rest are split. */
typedef struct {
    size_t narrow;         /* rows of one cell at the top */
    size_t split, unsplit; /* rows below the narrow ones with several cells, and with one */
    bool has_phrase;       /* one of the narrow rows has several words */
    bool has_key;          /* the last narrow row and the row after it both start with a number */
    bool has_address; /* the row after the narrow ones starts with an address; without labels, the
                         last narrow row must too */
} LeadingRows;

static LeadingRows read_leading_rows(const Sample *sample, bool has_labels) {
    LeadingRows top = {0};
    const Outline *rows = sample->rows;
    for (; top.narrow < sample->count && has_one_cell(&rows[top.narrow], has_labels); top.narrow++)
        top.has_phrase |=
            cell_count_words(rows[top.narrow].cells[0]) > 1 || is_fence(&rows[top.narrow]);
    for (size_t i = top.narrow; i < sample->count; i++) {
        top.split += rows[i].count > 1;
        top.unsplit += rows[i].count == 1;
    }
    if (top.narrow && top.split) {
        Slice above = rows[top.narrow - 1].cells[0], below = rows[top.narrow].cells[0];
        top.has_key = cell_is_numeric(above) && cell_is_numeric(below);
        top.has_address = is_address(below) && (has_labels || is_address(above));
    }
    return top;
}

/* Whether the narrow rows are titles above a table, and not the first rows of a list. */
static bool are_titles(const Sample *sample, const LeadingRows *top, bool has_labels) {
    if (top->narrow == 0 || top->narrow > MAX_TITLE_ROWS || top->split == 0 || top->has_address)
        return false;
    const Outline *first = &sample->rows[top->narrow];
    if (has_labels ? cell_is_numeric(first->cells[0]) : top->has_key && !first->after_blank)
        return false;
    if (count_usual_labels(first) > 1)
        return true;
    if (top->unsplit >= top->split + (top->split > 1))
        return false;
    if (looks_like_header(sample, top->narrow))
        return true;
    if (count_usual_labels(sample->rows) && !first->after_blank)
        return false;
    if (!has_labels && cell_is_numeric(first->cells[0]))
        return true;
    if (top->split == 1)
        return first->after_blank && !outline_is_spaced(first);
    if (outline_is_spaced(first))
        return first->after_blank || (top->has_phrase && top->narrow == 1 && first->filled > 2);
    return first->after_blank || top->has_phrase || top->split > top->narrow;
}

bool heading_is_list(const Sample *sample, bool has_labels) {
    LeadingRows top = read_leading_rows(sample, has_labels);
    /* Without labels, the first key of a list of addresses may hold the separator too. */
    if (top.narrow == 0 && !has_labels && top.unsplit > top.split)
        return is_address(sample->rows->cells[0]) && sample->rows->filled > 1;
    if (top.narrow == 0 || are_titles(sample, &top, has_labels))
        return false;
    for (size_t i = 0; i < top.narrow; i++)
        if (sample->rows[i].count > 1)
            return false;
    size_t wide = 0, spaced = 0;
    for (size_t i = top.narrow; i < sample->count; i++) {
        wide += sample->rows[i].filled > 1;
        spaced += outline_is_spaced(&sample->rows[i]);
    }
    /* Where most rows have several cells, the first are short or the header lacks labels. */
    bool mostly_wide = 2 * (wide - spaced) > sample->count - has_labels;
    return wide && (top.has_address || !mostly_wide);
}

/* Whether the row reads as a sentence or as "Exported: today", unlike the row `below`. */
static bool is_prose(const Outline *row, const Outline *below) {
    Slice first = row->cells[0];
    /* In "Name:,Phone:" the colons end labels. */
    bool names_value = cell_ends_with(first, ":") && !cell_ends_with(row->cells[1], ":");
    return (outline_is_spaced(row) && !outline_is_spaced(below)) || names_value ||
           slice_find(first, SLICE(": ")) || slice_starts(first, SLICE("#"));
}

static bool has_number(const Outline *row) {
    for (size_t i = 0; i < OUTLINE_CELLS; i++)
        if (cell_is_numeric(row->cells[i]))
            return true;
    return false;
}

/* A row that may be the header, and how strong the evidence is. */
typedef struct {
    const Outline *row;
    bool is_likely, is_sure;
} Candidate;

/* Whether a row of several cells can be a title above the candidate. */
static bool is_title_above(const Sample *sample, size_t index, const Candidate *header) {
    const Outline *row = &sample->rows[index];
    bool prose = is_prose(row, header->row), set_apart = header->row->after_blank;
    bool narrower = row->count < header->row->filled_width;
    if (count_usual_labels(row) && !heads_digits(sample, index) && narrower)
        return header->is_likely;
    if (count_usual_labels(row))
        return header->is_sure && set_apart && !heads_digits(sample, index);
    if (header->is_sure || (prose && has_number(row) && !looks_like_data(sample, index)))
        return true;
    if (narrower)
        return prose || set_apart || header->is_likely;
    if (heads_digits(sample, index))
        return false;
    bool has_gaps = row->cells[0].size && row->filled < header->row->filled;
    return header->is_likely && (prose || set_apart || has_gaps);
}

/* Whether row `index` is the header, and all from `start` up to it are titles. */
static bool is_header_below(const Sample *sample, size_t start, size_t index) {
    const Outline *row = &sample->rows[index];
    if (row->filled < 2 || looks_like_data(sample, index) || is_prose(row, row))
        return false;
    /* The header is at least as wide as the row below it, which no title has to be. */
    if (index + 1 == sample->count || row[1].filled_width > row->count)
        return false;
    size_t labels = count_usual_labels(row);
    if (labels == 0 && has_placeholder(row))
        return false;
    bool heads = heads_digits(sample, index);
    Candidate header = {row, heads || labels > 1, heads && labels > 0};
    for (size_t i = start; i < index; i++)
        if (!has_one_cell(&sample->rows[i], true) && !is_title_above(sample, i, &header))
            return false;
    return true;
}

/* The index of the header, given that it is no higher than row `start`. */
static size_t pass_wide_titles(const Sample *sample, size_t start) {
    for (size_t i = start + 1; i < sample->count && i <= MAX_TITLE_ROWS; i++) {
        /* Concatenated files repeat their header. */
        if (slice_equal(sample->rows[i].cells[0], sample->rows[start].cells[0]) &&
            sample->rows[i].filled == sample->rows[start].filled)
            break;
        if (is_header_below(sample, start, i))
            start = i;
    }
    return start;
}

/* Like pass_wide_titles, for the first row of a table without labels, where less can be told. */
static size_t pass_prose(const Sample *sample, size_t start) {
    for (; start + 1 < sample->count && start < MAX_TITLE_ROWS; start++) {
        const Outline *row = &sample->rows[start], *next = row + 1;
        bool differs = row->count < next->filled_width || next->after_blank ||
                       (!cell_has_digit(row->cells[0]) && has_digits_below(sample, start, 0));
        /* A key such as "Alien: Covenant" reads as prose, but its row fits the columns. */
        bool fits = row->count == next->count && !next->after_blank && !outline_is_spaced(row) &&
                    !cell_ends_with(row->cells[0], ":") && looks_like_data(sample, start);
        if (!differs || fits || !is_prose(row, next) || cell_is_numeric(row->cells[0]) ||
            (*row->text.data == '#' && !outline_is_spaced(row)))
            break;
    }
    return start;
}

/* The number of titles above a list: a code fence, or phrases above a plain label. */
static size_t count_list_titles(const Sample *sample, bool has_labels) {
    const Outline *rows = sample->rows;
    if (sample->count > 1 && is_fence(rows))
        return 1;
    for (size_t i = 1; has_labels && i + 1 < sample->count && i <= MAX_TITLE_ROWS; i++) {
        if (cell_count_words(rows[i - 1].cells[0]) < 2)
            break;
        if (rows[i].after_blank && looks_like_header(sample, i))
            return i;
    }
    return 0;
}

static size_t count_titles(const Sample *sample, const FileSpec *spec, const LeadingRows *top) {
    bool has_labels = spec->has_labels.value;
    if (spec->skip_rows.given && spec->skip_rows.value == 0)
        return 0;
    size_t titles = are_titles(sample, top, has_labels) ? top->narrow : 0;
    if (spec->skip_rows.given)
        return titles;
    if (titles < top->narrow)
        return count_list_titles(sample, has_labels);
    return has_labels ? pass_wide_titles(sample, titles) : pass_prose(sample, titles);
}

/* Whether the comment above the rows, such as "# id,name", is their only header. */
static bool is_comment_the_header(const Sample *sample) {
    const Outline *comment = &sample->comment, *first = sample->rows;
    if (sample->count == 0)
        return true;
    if (comment->count < first->filled_width || comment->filled_width > first->count ||
        slice_find(comment->cells[0], SLICE(": ")))
        return false;
    if (looks_like_data(sample, 0) || is_address(first->cells[0]))
        return true;
    if (looks_like_header(sample, 0) && count_usual_labels(first) >= count_usual_labels(comment))
        return false;
    if (count_usual_labels(comment))
        return true;
    if (first->count == 1)
        return cell_count_words(comment->cells[0]) == 2 || slice_count(first->cells[0], '.');
    return !outline_is_spaced(comment) || outline_is_spaced(first);
}

static void warn_of_titles(const Sample *sample, const Heading *heading, const SourceRead *read,
                           const char *file) {
    Slice title = text_trim(first_line_of(sample->rows->text));
    if (sample->rows->filled == 1 && sample->rows->filled_width <= OUTLINE_CELLS)
        title = sample->rows->cells[sample->rows->filled_width - 1];
    send_warning(read->warnings, (Place){file, sample->rows->line, 0},
                 "skipped %zu title row%s above the table, starting with '%.*s', so the table "
                 "starts on line %zu; set skipRows to say where it does",
                 heading->titles, heading->titles == 1 ? "" : "s", SHOWN(title),
                 heading->first->line);
}

/* Warns if the header, which is row `index`, might be a row, a title or not the only header. */
static void warn_of_header(const Sample *sample, size_t index, const SourceRead *read,
                           const char *file) {
    const Outline *row = &sample->rows[index], *comment = &sample->comment;
    Place place = {file, row->line, 0};
    Slice shown = text_trim(first_line_of(row->text));
    bool has_rows = index + 1 < sample->count;
    bool key_fits =
        has_rows && cell_is_numeric(row->cells[0]) && has_digits_below(sample, index, 0);
    if (key_fits || is_address(row->cells[0]))
        send_warning(read->warnings, place,
                     "'%.*s' is taken for the header, but looks like a row; if it is one, set "
                     "hasColumnLabels to false (%s)",
                     SHOWN(shown), SETTING("no-header"));
    else if (index == 0 && comment->line && comment->count == row->count &&
             !looks_like_header(sample, 0))
        send_warning(read->warnings, place,
                     "'%.*s' is taken for the header, and line %zu for a comment; set comment to "
                     "'#' if that is right, and else to none",
                     SHOWN(shown), comment->line);
    else if (has_rows && !read->spec->file.skip_rows.given && outline_is_spaced(row) &&
             !outline_is_spaced(row + 1) && !looks_like_header(sample, index) &&
             !looks_like_data(sample, index + 1))
        send_warning(read->warnings, place,
                     "'%.*s' is taken for the header, but may be a title; set skipRows to say "
                     "where the table starts",
                     SHOWN(shown));
}

static Heading take_comment(const Sample *sample, const SourceRead *read, const char *file) {
    const Outline *comment = &sample->comment;
    bool has_label = count_usual_labels(comment) > 0;
    if (!has_label && sample->count && (outline_is_spaced(comment) || !looks_like_data(sample, 0)))
        send_warning(read->warnings, (Place){file, comment->line, 0},
                     "'%.*s' is taken for the header; set comment to none if that is right, and "
                     "else to '#'",
                     SHOWN(text_trim(comment->text)));
    return (Heading){comment, 0, comment->count};
}

Heading heading_find(const Sample *sample, const SourceRead *read, const char *file) {
    const FileSpec *spec = &read->spec->file;
    bool has_labels = spec->has_labels.value;
    LeadingRows top = read_leading_rows(sample, has_labels);
    size_t titles = count_titles(sample, spec, &top);
    if (has_labels && titles == 0 && sample->comment.line && is_comment_the_header(sample))
        return take_comment(sample, read, file);
    if (sample->count == 0)
        return (Heading){NULL, 0, 1};
    Heading heading = {&sample->rows[titles], titles, sample->rows[titles].count};
    if (!has_labels && titles < top.narrow && top.split > top.unsplit + top.narrow - titles)
        heading.width = sample->rows[top.narrow].count;
    if (titles)
        warn_of_titles(sample, &heading, read, file);
    if (has_labels)
        warn_of_header(sample, titles, read, file);
    return heading;
}

bool heading_number_columns(Slice *labels, size_t count, Arena *names) {
    Buffer name = {0};
    size_t done = 0;
    for (; done < count; done++) {
        buffer_clear(&name);
        buffer_format(&name, "column%zu", done + 1);
        const char *copy = name.failed ? NULL : arena_copy(names, buffer_slice(&name));
        if (!copy)
            break;
        labels[done] = slice_of(copy);
    }
    buffer_free(&name);
    return done == count;
}
