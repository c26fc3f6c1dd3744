/* CSV and TSV: sends the header, and then each row, made as wide as the header. */
#include "source/csv/cells.h"
#include "source/csv/comment.h"
#include "source/csv/footer.h"
#include "source/csv/heading.h"
#include "source/csv/misreading.h"

typedef struct {
    const SourceRead *load;
    Decoder decoder;
    Dialect dialect;
    Splitter splitter;
    Misreading misreading;
    Footer footer;
    bool has_labels, has_titles;
    bool has_hash_keys; /* a row has started with '#' */
    bool after_blank;   /* a blank row stands before the latest one */
    size_t width;       /* of the header, with the unlabelled columns at its end */
    size_t labelled;    /* the width without those */
    Slice *cells;       /* `width` of them: the labels, and later a short row */
    bool warned_short;
    bool may_start_non_row[256]; /* for each byte, whether pass_non_row need see its line */
} Tabular;

static Place place_of(const Tabular *table, size_t line) {
    return (Place){table->decoder.source.name, line, 0};
}

/* Passes a comment, or the byte order mark of a file that was joined on, if `text` starts with one.
 */
__attribute__((noinline)) static bool pass_non_row(Tabular *table, Slice text, bool *passed) {
    *passed = slice_starts(text, BYTE_ORDER_MARK);
    if (*passed) {
        splitter_skip(&table->splitter, BYTE_ORDER_MARK.size);
        return true;
    }
    LineKind kind = comment_judge(&table->dialect, text, table->labelled, table->has_hash_keys);
    *passed = kind != LINE_IS_ROW;
    if (!*passed) {
        table->has_hash_keys |= *text.data == '#';
        return true;
    }
    if (kind == LINE_SEEMS_COMMENT)
        footer_warn_of_comment(&table->footer, table->splitter.line, first_line_of(text));
    return splitter_skip_line(&table->splitter);
}

/* Gives the next row that is neither blank nor a comment. After the last its count is 0. */
static inline bool next_row(Tabular *table, CsvRow *row) {
    for (table->after_blank = false;;) {
        Slice text;
        if (!splitter_peek(&table->splitter, &text))
            return false;
        if (text.size == 0) {
            row->count = 0;
            return true;
        }
        bool passed = false;
        if (table->may_start_non_row[(unsigned char)*text.data] &&
            !pass_non_row(table, text, &passed))
            return false;
        if (passed)
            continue;
        if (!splitter_next(&table->splitter, row))
            return false;
        if (cells_filled_width(row->cells, row->count))
            return true;
        table->after_blank = true;
    }
}

/* Reads the header, or without labels the first row. */
static bool read_first_row(Tabular *table, CsvRow *row) {
    Sample *sample = malloc(sizeof *sample);
    if (!sample)
        return FAIL_MEMORY(table->load->error);
    Slice text = decoder_window(&table->decoder);
    sample_read(sample, &table->dialect, text);
    Heading heading = heading_find(sample, table->load, table->decoder.source.name);
    bool is_header = heading.first && table->has_labels;
    if (is_header || (heading.first && heading.titles))
        splitter_skip(&table->splitter, (size_t)(heading.first->text.data - text.data));
    table->has_titles = heading.titles > 0;
    table->width = table->labelled = heading.width;
    free(sample);
    if (is_header)
        return splitter_peek(&table->splitter, &text) && splitter_next(&table->splitter, row);
    return next_row(table, row);
}

static bool number_columns(Tabular *table, Arena *names) {
    Buffer name = {0};
    size_t done = 0;
    for (; done < table->width; done++) {
        buffer_clear(&name);
        buffer_format(&name, "column%zu", done + 1);
        const char *copy = name.failed ? NULL : arena_copy(names, buffer_slice(&name));
        if (!copy)
            break;
        table->cells[done] = slice_of(copy);
    }
    buffer_free(&name);
    return done == table->width;
}

static void add_advice(const Tabular *table, const CsvRow *first, Buffer *out) {
    if (!table->has_labels)
        buffer_format(out, "; if line %zu holds the labels, set hasColumnLabels to true",
                      first->line);
    else
        buffer_format(out, "; if line %zu is not the header, set skipRows", first->line);
    if (strcmp(table->dialect.separator, NO_SEPARATOR) == 0)
        buffer_add_text(out, "; if it has more than one column, set separator");
    else if (table->labelled == 1 || table->has_titles)
        buffer_format(out, "; if the cells are not separated by '%s', set separator",
                      dialect_separator_name(&table->dialect));
}

static bool send_header(Tabular *table, const CsvRow *first) {
    const SourceRead *load = table->load;
    table->width = table->has_labels ? first->count : larger(first->count, table->width);
    table->labelled =
        table->has_labels ? cells_filled_width(first->cells, first->count) : table->width;
    table->cells = calloc(table->width, sizeof *table->cells);
    if (!table->cells)
        return FAIL_MEMORY(load->error);
    for (size_t i = 0; i < first->count; i++)
        table->cells[i] = text_trim_invisible(first->cells[i]);
    Arena names = {0};
    Buffer advice = {0};
    add_advice(table, first, &advice);
    Header header = {table->cells, table->width, !table->has_labels, place_of(table, first->line),
                     buffer_text(&advice)};
    bool ready = !advice.failed && (table->has_labels || number_columns(table, &names)) &&
                 footer_take_header(&table->footer, &header);
    bool sent = ready ? load->sink.header(load->sink.context, &header) : FAIL_MEMORY(load->error);
    arena_free(&names);
    buffer_free(&advice);
    return sent;
}

__attribute__((noinline)) static const Slice *pad_short_row(Tabular *table, const CsvRow *row) {
    if (!table->warned_short && row->count < table->labelled) {
        send_warning(table->load->warnings, place_of(table, row->line),
                     "this row is short, with %zu of %zu cells; here and in later short rows the "
                     "missing cells are empty (if all are short, see skipRows and separator)",
                     row->count, table->labelled);
        table->warned_short = true;
    }
    for (size_t i = 0; i < table->width; i++)
        table->cells[i] = i < row->count ? row->cells[i] : SLICE("");
    return table->cells;
}

/* A row with more cells than the header may have been shifted, so only empty ones are spare. */
__attribute__((noinline)) static bool check_long_row(const Tabular *table, const CsvRow *row) {
    size_t filled = cells_filled_width(row->cells, row->count);
    if (filled <= table->labelled)
        return true;
    bool has_backslash = false;
    for (size_t i = 0; i + 1 < filled; i++)
        has_backslash |= cell_ends_with(row->cells[i], "\\");
    return FAIL_TABLE(table->load->error, place_of(table, row->line),
                      "this row has more filled cells than the %s has (%zu, not %zu); put quotes "
                      "around a cell that contains '%s', or check separator%s and skipRows",
                      table->has_labels ? "header" : "first row", filled, table->labelled,
                      dialect_separator_name(&table->dialect), has_backslash ? ", escape" : "");
}

static inline bool send_row(void *context, const CsvRow *row, bool may_be_note) {
    Tabular *table = context;
    const SourceRead *load = table->load;
    RowPlace place = {place_of(table, row->line), 0, may_be_note ? ROW_MAY_BE_NOTE : 0};
    /* An escape can stand for any character. */
    if (table->decoder.suits_xml && !table->dialect.escape)
        place.traits |= ROW_SUITS_XML;
    if (row->count > table->width && !check_long_row(table, row))
        return false;
    const Slice *cells = row->count < table->width ? pad_short_row(table, row) : row->cells;
    return load->sink.row(load->sink.context, cells, &place);
}

static bool fail_empty(const Tabular *table) {
    const char *reason = "all its lines are blank or comments";
    if (table->load->spec->file.skip_rows.value)
        reason = "skipRows leaves no row";
    return FAIL_TABLE(table->load->error, place_of(table, 0), "the table is empty: %s", reason);
}

__attribute__((flatten, noinline)) static bool send_other_rows(Tabular *table) {
    for (CsvRow row; next_row(table, &row);) {
        if (row.count == 0)
            return true;
        if (!misreading_check(&table->misreading, &row, table->width))
            return false;
        bool sent = footer_can_ignore(&table->footer, &row, table->after_blank)
                        ? send_row(table, &row, false)
                        : footer_take_row(&table->footer, &row, table->after_blank);
        if (!sent)
            return false;
    }
    return false;
}

static bool send_rows(Tabular *table) {
    const char *mark = table->dialect.comment ? table->dialect.comment : "#";
    table->may_start_non_row[(unsigned char)*mark] = true;
    table->may_start_non_row[' '] = true;
    table->may_start_non_row[(unsigned char)*BYTE_ORDER_MARK.data] = true;
    CsvRow row = {0};
    if (!read_first_row(table, &row))
        return false;
    if (row.count == 0 || cells_filled_width(row.cells, row.count) == 0)
        return fail_empty(table);
    if (!misreading_check(&table->misreading, &row, row.count) || !send_header(table, &row))
        return false;
    if (!table->has_labels && !footer_take_row(&table->footer, &row, false))
        return false;
    if (!send_other_rows(table))
        return false;
    footer_finish(&table->footer);
    return true;
}

static bool read_from(const SourceRead *load, ByteSource source) {
    const FileSpec *spec = &load->spec->file;
    Tabular table = {.load = load, .has_labels = spec->has_labels.value != 0};
    bool done = decoder_open(&table.decoder, source, &spec->encoding, load->error) &&
                dialect_read(&table.dialect, &table.decoder, load);
    if (done) {
        splitter_open(&table.splitter, &table.decoder, &table.dialect, load->limits);
        misreading_init(&table.misreading, &table.splitter, load);
        footer_init(&table.footer, load, source.name, (RowTaker){send_row, &table});
        done = send_rows(&table);
        footer_free(&table.footer);
        splitter_close(&table.splitter);
    }
    decoder_close(&table.decoder);
    free(table.cells);
    return done;
}

bool tabular_read(const SourceRead *load) {
    ByteFile file;
    if (!byte_file_open(&file, &load->spec->file.name, load))
        return false;
    bool done = read_from(load, byte_file_source(&file));
    byte_file_close(&file);
    return done;
}

/* A configuration may be indented with tabs, which would be taken for separators. */
static void add_without_indent(Buffer *out, Slice text) {
    Slice indent = {text.data, strspn(text.data, " \t")};
    while (text.size) {
        const char *end = memchr(text.data, '\n', text.size);
        Slice line = slice_between(text.data, end ? end + 1 : slice_end(text));
        buffer_add(out, slice_from(line, slice_starts(line, indent) ? indent.size : 0));
        text = slice_from(text, line.size);
    }
}

bool tabular_read_rows(const SourceRead *load) {
    Slice text = slice_of(load->spec->rows.text);
    Place place = load->spec->rows.place;
    /* The line that only holds the start tag is no row, whatever skipRows says. */
    size_t blank = strspn(text.data, " \t");
    if (text.data[blank] == '\n') {
        text = slice_from(text, blank + 1);
        place.line++;
    }
    Buffer rows = {0};
    add_without_indent(&rows, text);
    text = buffer_slice(&rows);
    bool done =
        rows.failed ? FAIL_MEMORY(load->error) : read_from(load, byte_text_source(&text, place));
    buffer_free(&rows);
    return done;
}
