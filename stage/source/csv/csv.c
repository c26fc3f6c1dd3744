/* The CSV and TSV source. Bytes pass through the Decoder, the Splitter and the Footer filter; the
 * sink gets the header, and then each row, made as wide as the header. */
#include "source/csv/cells.h"
#include "source/csv/csv_settings.h"
#include "source/csv/detect_dialect.h"
#include "source/csv/footer.h"
#include "source/csv/heading.h"
#include "source/csv/misreading.h"
#include "source/json/json_table.h"
#include "source/unpack.h"

typedef struct {
    const SourceRead *read;
    Decoder decoder;
    Dialect dialect;
    Splitter splitter;
    Misreading misreading;
    Footer footer;
    bool has_labels, has_titles;
    bool has_hash_keys; /* a row has started with '#' */
    bool after_blank;   /* a blank row stands before the latest one */
    size_t width;       /* of the header, with the unlabelled columns at its end */
    size_t labelled;    /* the width without the unlabelled columns */
    Slice *cells;       /* `width` cells: first the labels, later each padded short row */
    bool warned_short;
    bool may_start_non_row[256]; /* by first byte: whether a line must go to skip_non_row */
} CsvReader;

static Place place_of(const CsvReader *reader, size_t line) {
    return (Place){reader->decoder.source.name, line, 0};
}

/* If `text` starts with a comment, or with the byte order mark of a concatenated file, skips that
 * and sets `*skipped`. */
__attribute__((noinline)) static bool skip_non_row(CsvReader *reader, Slice text, bool *skipped) {
    *skipped = slice_starts(text, BYTE_ORDER_MARK);
    if (*skipped) {
        splitter_skip(&reader->splitter, BYTE_ORDER_MARK.size);
        return true;
    }
    LineKind kind = comment_judge(&reader->dialect, text, reader->labelled, reader->has_hash_keys);
    *skipped = kind != LINE_IS_ROW;
    if (!*skipped) {
        reader->has_hash_keys |= *text.data == '#';
        return true;
    }
    if (kind == LINE_SEEMS_COMMENT)
        footer_warn_of_comment(&reader->footer, reader->splitter.line, first_line_of(text));
    return splitter_skip_line(&reader->splitter);
}

/* Gives the next row that is neither blank nor a comment. After the last its count is 0. */
static inline bool next_row(CsvReader *reader, CsvRow *row) {
    for (reader->after_blank = false;;) {
        Slice text;
        if (!splitter_peek(&reader->splitter, &text))
            return false;
        if (text.size == 0) {
            row->count = 0;
            return true;
        }
        bool skipped = false;
        if (reader->may_start_non_row[(unsigned char)*text.data] &&
            !skip_non_row(reader, text, &skipped))
            return false;
        if (skipped)
            continue;
        if (!splitter_next(&reader->splitter, row))
            return false;
        if (cells_filled_width(row->cells, row->count))
            return true;
        reader->after_blank = true;
    }
}

/* Reads the header, or without labels the first row. */
static bool read_first_row(CsvReader *reader, CsvRow *row) {
    Sample *sample = malloc(sizeof *sample);
    if (!sample)
        return FAIL_MEMORY(reader->read->error);
    Slice text = decoder_window(&reader->decoder);
    sample_read(sample, &reader->dialect, text);
    Heading heading = heading_find(sample, reader->read, reader->decoder.source.name);
    bool is_header = heading.first && reader->has_labels;
    if (is_header || (heading.first && heading.titles))
        splitter_skip(&reader->splitter, (size_t)(heading.first->text.data - text.data));
    reader->has_titles = heading.titles > 0;
    reader->width = reader->labelled = heading.width;
    free(sample);
    if (is_header)
        return splitter_peek(&reader->splitter, &text) && splitter_next(&reader->splitter, row);
    return next_row(reader, row);
}

static void add_advice(const CsvReader *reader, const CsvRow *first, Buffer *out) {
    if (!reader->has_labels)
        buffer_format(out, "; if line %zu holds the labels, set hasColumnLabels to true",
                      first->line);
    else
        buffer_format(out, "; if line %zu is not the header, set skipRows", first->line);
    if (strcmp(reader->dialect.separator, NO_SEPARATOR) == 0)
        buffer_add_text(out, "; if it has more than one column, set separator");
    else if (reader->labelled == 1 || reader->has_titles)
        buffer_format(out, "; if the cells are not separated by '%s', set separator",
                      dialect_separator_name(&reader->dialect));
}

static bool send_header(CsvReader *reader, const CsvRow *first) {
    const SourceRead *read = reader->read;
    reader->width = reader->has_labels ? first->count : larger(first->count, reader->width);
    reader->labelled =
        reader->has_labels ? cells_filled_width(first->cells, first->count) : reader->width;
    reader->cells = calloc(reader->width, sizeof *reader->cells);
    if (!reader->cells)
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < first->count; i++)
        reader->cells[i] = text_trim_invisible(first->cells[i]);
    Arena names = {0};
    Buffer advice = {0};
    add_advice(reader, first, &advice);
    Header header = {.labels = reader->cells,
                     .count = reader->width,
                     .numbered = !reader->has_labels,
                     .place = place_of(reader, first->line),
                     .advice = buffer_text(&advice)};
    bool ready =
        !advice.failed &&
        (reader->has_labels || heading_number_columns(reader->cells, reader->width, &names)) &&
        footer_take_header(&reader->footer, &header);
    bool sent = ready ? read->sink.header(read->sink.context, &header) : FAIL_MEMORY(read->error);
    arena_free(&names);
    buffer_free(&advice);
    return sent;
}

__attribute__((noinline)) static const Slice *pad_short_row(CsvReader *reader, const CsvRow *row) {
    if (!reader->warned_short && row->count < reader->labelled) {
        send_warning(reader->read->warnings, place_of(reader, row->line),
                     "this row is short, with %zu of %zu cells; here and in later short rows the "
                     "missing cells are empty (if all are short, see skipRows and separator)",
                     row->count, reader->labelled);
        reader->warned_short = true;
    }
    for (size_t i = 0; i < reader->width; i++)
        reader->cells[i] = i < row->count ? row->cells[i] : SLICE("");
    return reader->cells;
}

/* A row with more cells than the header may have been shifted, so its extra cells must be empty. */
__attribute__((noinline)) static bool check_long_row(const CsvReader *reader, const CsvRow *row) {
    size_t filled = cells_filled_width(row->cells, row->count);
    if (filled <= reader->labelled)
        return true;
    bool has_backslash = false;
    for (size_t i = 0; i + 1 < filled; i++)
        has_backslash |= cell_ends_with(row->cells[i], "\\");
    return FAIL_TABLE(reader->read->error, place_of(reader, row->line),
                      "this row has more filled cells than the %s has (%zu, not %zu); put quotes "
                      "around a cell that contains '%s', or check separator%s and skipRows",
                      reader->has_labels ? "header" : "first row", filled, reader->labelled,
                      dialect_separator_name(&reader->dialect), has_backslash ? ", escape" : "");
}

static inline bool send_row(void *context, const CsvRow *row, bool may_be_note) {
    CsvReader *reader = context;
    const SourceRead *read = reader->read;
    RowPlace place = {place_of(reader, row->line), 0, may_be_note ? ROW_MAY_BE_NOTE : 0};
    /* An escape can stand for any character. */
    if (reader->decoder.suits_xml && !reader->dialect.escape)
        place.traits |= ROW_SUITS_XML;
    if (row->count > reader->width && !check_long_row(reader, row))
        return false;
    const Slice *cells = row->count < reader->width ? pad_short_row(reader, row) : row->cells;
    return read->sink.row(read->sink.context, cells, &place);
}

static bool fail_empty(const CsvReader *reader) {
    const char *reason = "all its lines are blank or comments";
    if (reader->read->spec->file.skip_rows.value)
        reason = "skipRows leaves no row";
    return FAIL_TABLE(reader->read->error, place_of(reader, 0), "the table is empty: %s", reason);
}

__attribute__((flatten, noinline)) static bool send_other_rows(CsvReader *reader) {
    for (CsvRow row; next_row(reader, &row);) {
        if (row.count == 0)
            return true;
        if (!misreading_check(&reader->misreading, &row, reader->width))
            return false;
        bool sent = footer_is_plain_row(&reader->footer, &row, reader->after_blank)
                        ? send_row(reader, &row, false)
                        : footer_take_row(&reader->footer, &row, reader->after_blank);
        if (!sent)
            return false;
    }
    return false;
}

static bool send_rows(CsvReader *reader) {
    const char *mark = reader->dialect.comment ? reader->dialect.comment : "#";
    reader->may_start_non_row[(unsigned char)*mark] = true;
    reader->may_start_non_row[' '] = true;
    reader->may_start_non_row[(unsigned char)*BYTE_ORDER_MARK.data] = true;
    CsvRow row = {0};
    if (!read_first_row(reader, &row))
        return false;
    if (row.count == 0 || cells_filled_width(row.cells, row.count) == 0)
        return fail_empty(reader);
    if (!misreading_check(&reader->misreading, &row, row.count) || !send_header(reader, &row))
        return false;
    if (!reader->has_labels && !footer_take_row(&reader->footer, &row, false))
        return false;
    if (!send_other_rows(reader))
        return false;
    footer_finish(&reader->footer);
    return true;
}

static bool read_from(const SourceRead *read, ByteSource source) {
    const FileSpec *spec = &read->spec->file;
    CsvReader reader = {
        .read = read, .has_labels = spec->has_labels.value != 0, .has_hash_keys = spec->has_rules};
    bool done = decoder_open(&reader.decoder, source, &spec->encoding, read->error);
    bool is_json = done && json_table_recognise(&reader.decoder, read);
    done = done && (is_json ? json_table_read(&reader.decoder, read)
                            : dialect_read(&reader.dialect, &reader.decoder, read));
    if (done && !is_json) {
        splitter_open(&reader.splitter, &reader.decoder, &reader.dialect, read->limits);
        misreading_init(&reader.misreading, &reader.splitter, read);
        footer_init(&reader.footer, read, source.name, (CsvRowSink){send_row, &reader});
        done = send_rows(&reader);
        footer_free(&reader.footer);
        splitter_close(&reader.splitter);
    }
    decoder_close(&reader.decoder);
    free(reader.cells);
    return done;
}

static bool read_unpacked(void *context, const SourceRead *read, ByteSource text) {
    (void)context;
    return read_from(read, text);
}

static bool read_file(const SourceRead *read) {
    ByteFile file;
    if (!byte_file_open(&file, &read->spec->file.name, read))
        return false;
    bool done = unpack_table(&file, (TextTableReader){.read = read_unpacked});
    byte_file_close(&file);
    return done;
}

static const char *file_of(const SourceSpec *source, size_t index) {
    return index == 0 ? source->file.name.text : NULL;
}

static json_t *describe_file(const SourceSpec *source) {
    return json_pack("{so}", "text", csv_describe(&source->file));
}

static const ElementRule file_elements[] = {
    {"fileName", read_path, AT(source.file.name)},
    CSV_FILE_RULES,
    {0},
};

const SourceType csv_file_source = {
    .element = "fileName",
    .elements = file_elements,
    .read_rows = read_file,
    .describe = describe_file,
    .aspire_switch = "initializeFromTabularFile",
    .file = file_of,
    .is_csv = true,
};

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

static bool read_inline_rows(const SourceRead *read) {
    const InlineRows *settings = read->spec->settings;
    Slice text = slice_of(settings->rows.text);
    Place place = settings->rows.place;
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
        rows.failed ? FAIL_MEMORY(read->error) : read_from(read, byte_text_source(&text, place));
    buffer_free(&rows);
    return done;
}

static json_t *describe_inline_rows(const SourceSpec *source) {
    const InlineRows *settings = source->settings;
    return json_pack("{so ss}", "text", csv_describe(&source->file), "rows", settings->rows.text);
}

static const ElementRule inline_elements[] = {
    {"rows", read_verbatim, IN_SETTINGS(InlineRows, rows)},
    CSV_TEXT_RULES,
    {0},
};

const SourceType inline_rows_source = {
    .element = "rows",
    .elements = inline_elements,
    .settings_size = sizeof(InlineRows),
    .read_rows = read_inline_rows,
    .describe = describe_inline_rows,
    .is_csv = true,
};
