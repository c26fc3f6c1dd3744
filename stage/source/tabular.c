/* CSV and TSV: finds the header among the rows, and makes every later row as wide as it. */
#include "base/text.h"
#include "source/source.h"
#include "source/splitter.h"

typedef struct {
    const Load *load;
    Decoder decoder;
    Dialect dialect;
    Splitter splitter;
    bool has_labels;
    size_t titles;
    size_t width;
    Slice *cells; /* `width` of them: the labels, and later a short row */
    bool warned_short;
} Tabular;

static Place place_of(const Tabular *table, size_t line) {
    return (Place){table->decoder.source.name, line, 0};
}

static bool is_filled(Slice cell) {
    return text_trim(cell).size > 0;
}

/* The number of cells up to the last filled one. */
static size_t filled_width(const Row *row) {
    size_t width = row->count;
    while (width && !is_filled(row->cells[width - 1]))
        width--;
    return width;
}

static size_t count_filled(const Row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        count += is_filled(row->cells[i]);
    return count;
}

static bool next_filled_row(Tabular *table, Row *row) {
    do {
        if (!splitter_next(&table->splitter, row))
            return false;
    } while (row->count && filled_width(row) == 0);
    return true;
}

static bool may_be_title(const Tabular *table, const Row *row) {
    /* Without labels, "7," is a key that has no value. */
    if (!table->has_labels || row->count == 1)
        return row->count == 1;
    /* ",name" is a header whose index column has no label, as data frames are saved. */
    return count_filled(row) == 1 && filled_width(row) < row->count;
}

/* Only a wider row below them tells titles from a table of one column. */
static bool count_titles(Tabular *table) {
    Row row;
    size_t titles = 0;
    splitter_mark(&table->splitter);
    for (; titles <= MOST_TITLE_ROWS; titles++) {
        if (!next_filled_row(table, &row))
            return false;
        if (!may_be_title(table, &row))
            break;
    }
    table->titles = titles <= MOST_TITLE_ROWS && row.count > 1 ? titles : 0;
    splitter_rewind(&table->splitter);
    return true;
}

static bool skip_titles(Tabular *table) {
    for (size_t i = 0; i < table->titles; i++) {
        Row row;
        if (!next_filled_row(table, &row))
            return false;
        if (i == 0)
            send_warning(table->load->warnings, place_of(table, row.line),
                         "skipped %zu title row%s above the table, starting with '%.*s'; set "
                         "skipRows to skip without this warning",
                         table->titles, table->titles == 1 ? "" : "s",
                         SHOWN(text_trim(row.cells[filled_width(&row) - 1])));
    }
    return true;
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

static void add_advice(const Tabular *table, const Row *first, Buffer *out) {
    if (!table->has_labels)
        buffer_format(out, "; if line %zu holds the labels, set hasColumnLabels to true",
                      first->line);
    else
        buffer_format(out, "; if line %zu is not the header, set skipRows", first->line);
    if (table->width == 1 || table->titles)
        buffer_format(out, "; if the cells are not separated by '%s', set separator",
                      dialect_separator_name(&table->dialect));
}

static bool send_header(Tabular *table, const Row *first) {
    const Load *load = table->load;
    table->width = table->has_labels ? filled_width(first) : first->count;
    table->cells = calloc(first->count, sizeof *table->cells);
    if (!table->cells)
        return FAIL_MEMORY(load->error);
    for (size_t i = 0; i < table->width; i++)
        table->cells[i] = text_trim(first->cells[i]);
    Arena names = {0};
    Buffer advice = {0};
    add_advice(table, first, &advice);
    Header header = {table->cells, table->width, !table->has_labels, place_of(table, first->line),
                     buffer_text(&advice)};
    bool sent = !advice.failed && (table->has_labels || number_columns(table, &names))
                    ? load->sink.header(load->sink.context, &header)
                    : FAIL_MEMORY(load->error);
    arena_free(&names);
    buffer_free(&advice);
    return sent;
}

static const Slice *pad_short_row(Tabular *table, const Row *row) {
    if (!table->warned_short)
        send_warning(table->load->warnings, place_of(table, row->line),
                     "this row is short, with %zu of %zu cells; here and in later short rows the "
                     "missing cells are empty (if all are short, see skipRows and separator)",
                     row->count, table->width);
    table->warned_short = true;
    for (size_t i = 0; i < table->width; i++)
        table->cells[i] = i < row->count ? row->cells[i] : SLICE("");
    return table->cells;
}

static bool send_row(Tabular *table, const Row *row) {
    const Load *load = table->load;
    RowPlace place = {place_of(table, row->line), 0, table->decoder.suits_xml};
    if (row->count > table->width && filled_width(row) > table->width)
        return FAIL_TABLE(
            load->error, place.place,
            "this row has more filled cells than the %s has (%zu, not %zu); put "
            "quotes around a cell that contains '%s', or check separator and skipRows",
            table->has_labels ? "header" : "first row", filled_width(row), table->width,
            dialect_separator_name(&table->dialect));
    const Slice *cells = row->count < table->width ? pad_short_row(table, row) : row->cells;
    return load->sink.row(load->sink.context, cells, &place);
}

static bool send_rows(Tabular *table) {
    Row row;
    if (!count_titles(table) || !skip_titles(table) || !next_filled_row(table, &row))
        return false;
    if (row.count == 0)
        return FAIL_TABLE(table->load->error, place_of(table, 0), "the table is empty: %s",
                          table->load->spec->file.skip_rows.value ? "skipRows leaves no row"
                                                                  : "all its lines are blank");
    if (!send_header(table, &row) || (!table->has_labels && !send_row(table, &row)))
        return false;
    while (next_filled_row(table, &row)) {
        if (row.count == 0)
            return true;
        if (!send_row(table, &row))
            return false;
    }
    return false;
}

static bool read_from(const Load *load, ByteSource source) {
    const FileSpec *spec = &load->spec->file;
    Tabular table = {.load = load, .has_labels = spec->has_labels.value != 0};
    bool done = decoder_open(&table.decoder, source, &spec->encoding, load->error) &&
                dialect_read(&table.dialect, &table.decoder, spec);
    if (done) {
        splitter_open(&table.splitter, &table.decoder, &table.dialect, load->limits);
        done = send_rows(&table);
        splitter_close(&table.splitter);
    }
    decoder_close(&table.decoder);
    free(table.cells);
    return done;
}

bool tabular_read(const Load *load) {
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

bool tabular_read_rows(const Load *load) {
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
