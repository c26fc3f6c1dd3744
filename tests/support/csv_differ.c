#include "csv_differ.h"

#include "source/csv/splitter.h"

static unsigned pick(unsigned *choice, size_t count) {
    unsigned picked = *choice % (unsigned)count;
    *choice /= (unsigned)count;
    return picked;
}

static Dialect pick_dialect(unsigned *choice) {
    static const char *const separators[] = {",", "\t", " ", ";", NO_SEPARATOR};
    static const char quotes[] = {'"', '"', '\'', NO_QUOTE}, escapes[] = {0, 0, '\\'};
    Dialect dialect = {.first_line = 1};
    const char *separator = separators[pick(choice, COUNT_OF(separators))];
    memcpy(dialect.separator, separator, strlen(separator) + 1);
    dialect.quote = quotes[pick(choice, sizeof quotes)];
    dialect.escape = escapes[pick(choice, sizeof escapes)];
    dialect.reads_formulas = pick(choice, 2);
    return dialect;
}

static size_t describe_rows(Splitter *splitter, Buffer *out) {
    size_t plain_rows = 0;
    CsvRow row;
    for (Slice text;
         splitter_peek(splitter, &text) && text.size && splitter_next(splitter, &row);) {
        buffer_format(out, "\nlines %zu to %zu, %zu bytes", row.line, splitter->line,
                      row.text.size);
        for (size_t i = 0; i < row.count; i++) {
            buffer_format(out, " %d %zu:", splitter_was_quoted(splitter, i), row.cells[i].size);
            buffer_add(out, row.cells[i]);
        }
        plain_rows += splitter->is_plain;
    }
    return plain_rows;
}

static size_t describe_table(Slice table, unsigned choice, bool libcsv_only, Buffer *out) {
    Dialect dialect = pick_dialect(&choice);
    Limits limits = limits_default();
    if (pick(&choice, 4) == 3)
        limits.of[LIMIT_CELL] = limits.of[LIMIT_HOLD] = (size_t)1 << pick(&choice, 13);
    Error error = {0};
    Decoder decoder;
    size_t plain_rows = 0;
    if (decoder_open(&decoder, byte_text_source(&table, (Place){"t.csv", 1, 0}), &(Setting){0},
                     &error)) {
        /* The environment may have turned the short way off. */
        decoder.marker = libcsv_only ? NULL : mark_portably;
        Splitter splitter;
        splitter_open(&splitter, &decoder, &dialect, &limits);
        plain_rows = describe_rows(&splitter, out);
        splitter_close(&splitter);
    }
    decoder_close(&decoder);
    buffer_format(out, "\n%zu: %s", error.line, error.message);
    return plain_rows;
}

bool splitters_differ(Slice table, unsigned choice, size_t *plain_rows) {
    Buffer quick = {0}, slow = {0};
    *plain_rows += describe_table(table, choice, false, &quick);
    bool differ = describe_table(table, choice, true, &slow) != 0 ||
                  !slice_equal(buffer_slice(&quick), buffer_slice(&slow));
    buffer_free(&quick);
    buffer_free(&slow);
    return differ;
}
