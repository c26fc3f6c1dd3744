/* The source whose rows the calling program gives, through xmlenrich_add_row. */
#include "base/text.h"
#include "source/source.h"

struct xmlenrich_rows {
    const SourceRead *read;
    const HostRows *host;
    size_t width; /* 0 until the labels have come */
    size_t count;
    bool failed;
    Slices cells;
    Arena copies;
};

/* Cells are copied because the sink reads past a cell's end, which the caller's memory may not
 * allow. */
static bool copy_cells(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    const SourceRead *read = rows->read;
    arena_empty(&rows->copies);
    if (!VECTOR_RESERVE(rows->cells, count))
        return FAIL_MEMORY(read->error);
    for (size_t i = 0; i < count; i++) {
        Slice cell = slice_of(cells[i] ? cells[i] : "");
        if (cell.size > read->limits->of[LIMIT_CELL]) {
            limits_report(read->limits, LIMIT_CELL, "a cell from the host", NOWHERE, read->error);
            read->error->code = XMLENRICH_ERROR_TABLE;
            return false;
        }
        if (!text_is_utf8(cell))
            return FAIL_TABLE(read->error, NOWHERE, "row %zu of '%s': cell %zu is not UTF-8",
                              rows->count, rows->host->lookup, i + 1);
        cell = rows->width ? cell : text_trim(cell);
        rows->cells.items[i] = (Slice){arena_copy(&rows->copies, cell), cell.size};
        if (!rows->cells.items[i].data)
            return FAIL_MEMORY(read->error);
    }
    return true;
}

static bool add_row(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    const SourceRead *read = rows->read;
    if (count == 0 || (rows->width && count != rows->width))
        return FAIL_TABLE(read->error, NOWHERE, "row %zu of '%s' has %zu cells, for %zu labels",
                          rows->count, rows->host->lookup, count, rows->width);
    if (!copy_cells(rows, cells, count))
        return false;
    if (rows->width)
        return read->sink.row(read->sink.context, rows->cells.items,
                              &(RowPlace){.row = rows->count});
    rows->width = count;
    return read->sink.header(read->sink.context, &(Header){rows->cells.items, count, .advice = ""});
}

bool xmlenrich_add_row(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    rows->failed = rows->failed || !add_row(rows, cells, count);
    rows->count++;
    return !rows->failed;
}

static bool read_rows(const SourceRead *read) {
    const HostRows *host = read->spec->settings;
    xmlenrich_rows rows = {.read = read, .host = host};
    bool whole = host->callback(host->context, &rows);
    free(rows.cells.items);
    arena_free(&rows.copies);
    if (rows.failed)
        return false;
    if (whole && rows.width)
        return true;
    return FAIL_TABLE(read->error, NOWHERE, "the host %s for '%s'",
                      whole ? "gave no column labels" : "could not give all the rows",
                      host->lookup);
}

static json_t *describe(const SourceSpec *source) {
    (void)source;
    return json_object();
}

static bool same_origin(const SourceSpec *one, const SourceSpec *other) {
    const HostRows *a = one->settings, *b = other->settings;
    return a->callback == b->callback && a->context == b->context;
}

const SourceType callback_source = {
    .elements = (const ElementRule[]){{0}},
    .settings_size = sizeof(HostRows),
    .read_rows = read_rows,
    .describe = describe,
    .same_origin = same_origin,
    .reloads_always = true,
};
