/* Rows that the host's callback gives. */
#include "base/text.h"
#include "source/source.h"

struct xmlenrich_rows {
    const SourceRead *load;
    size_t width; /* 0 until the labels have come */
    size_t count;
    bool failed;
    Slices cells;
    Arena copies;
};

/* The sink reads past a cell's end, which the host's memory may not allow. */
static bool copy_cells(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    const SourceRead *load = rows->load;
    arena_empty(&rows->copies);
    if (!VECTOR_RESERVE(rows->cells, count))
        return FAIL_MEMORY(load->error);
    for (size_t i = 0; i < count; i++) {
        Slice cell = slice_of(cells[i] ? cells[i] : "");
        if (cell.size > load->limits->of[LIMIT_CELL]) {
            limits_report(load->limits, LIMIT_CELL, "a cell from the host", NOWHERE, load->error);
            load->error->code = XMLENRICH_ERROR_TABLE;
            return false;
        }
        if (!text_is_utf8(cell))
            return FAIL_TABLE(load->error, NOWHERE, "row %zu of '%s': cell %zu is not UTF-8",
                              rows->count, load->spec->host.lookup, i + 1);
        cell = rows->width ? cell : text_trim(cell);
        if (!(rows->cells.items[i] = (Slice){arena_copy(&rows->copies, cell), cell.size}).data)
            return FAIL_MEMORY(load->error);
    }
    return true;
}

static bool add_row(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    const SourceRead *load = rows->load;
    if (count == 0 || (rows->width && count != rows->width))
        return FAIL_TABLE(load->error, NOWHERE, "row %zu of '%s' has %zu cells, for %zu labels",
                          rows->count, load->spec->host.lookup, count, rows->width);
    if (!copy_cells(rows, cells, count))
        return false;
    if (rows->width)
        return load->sink.row(load->sink.context, rows->cells.items,
                              &(RowPlace){.row = rows->count});
    rows->width = count;
    return load->sink.header(load->sink.context, &(Header){rows->cells.items, count, .advice = ""});
}

bool xmlenrich_add_row(xmlenrich_rows *rows, const char *const *cells, size_t count) {
    rows->failed = rows->failed || !add_row(rows, cells, count);
    rows->count++;
    return !rows->failed;
}

bool host_read(const SourceRead *load) {
    const HostRows *host = &load->spec->host;
    xmlenrich_rows rows = {.load = load};
    bool whole = host->callback(host->context, &rows);
    free(rows.cells.items);
    arena_free(&rows.copies);
    return !rows.failed &&
           ((whole && rows.width) ||
            FAIL_TABLE(load->error, NOWHERE, "the host %s for '%s'",
                       whole ? "gave no column labels" : "could not give all the rows",
                       host->lookup));
}
