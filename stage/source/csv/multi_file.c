/* Several files as one table. The first gives the header, and the others are arranged to fit it. */
#include "source/csv/cells.h"
#include "source/labels.h"

typedef struct {
    const SourceRead *load;
    Arena strings;
    Header first;   /* the first file's header; its count is 0 until that is read */
    size_t *origin; /* for each column of `first`, its index in the current file, or SIZE_MAX */
    Slice *cells;
    size_t extra; /* how many unlabelled columns the current file has past the first file's */
} MultiFile;

static bool take_first(MultiFile *files, const Header *header) {
    files->origin = arena_take(&files->strings, header->count * sizeof *files->origin);
    files->cells = arena_take(&files->strings, header->count * sizeof *files->cells);
    if (!files->origin || !files->cells || !header_copy(&files->first, header, &files->strings))
        return FAIL_MEMORY(files->load->error);
    for (size_t i = 0; i < header->count; i++)
        files->origin[i] = i;
    return files->load->sink.header(files->load->sink.context, header);
}

static bool take_header(void *context, const Header *header) {
    MultiFile *files = context;
    const Header *first = &files->first;
    if (first->count == 0)
        return take_first(files, header);
    size_t count = cells_filled_width(header->labels, header->count);
    size_t first_count = cells_filled_width(first->labels, first->count);
    files->extra = header->count - smaller(header->count, first->count);
    if (count > first_count)
        return FAIL_TABLE(files->load->error, header->place,
                          "this file has %zu columns, but %s, whose header is the table's, has %zu",
                          count, first->place.file, first_count);
    for (size_t i = 0; i < first->count; i++) {
        files->origin[i] = i < header->count ? i : SIZE_MAX;
        bool by_label = !first->numbered && !header->numbered && first->labels[i].size;
        if (by_label && !label_find(header, (Setting){first->labels[i].data, header->place},
                                    &files->origin[i], files->load->error))
            return false;
    }
    return true;
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    MultiFile *files = context;
    if (files->extra && cells_count_filled(cells + files->first.count, files->extra)) {
        send_warning(files->load->warnings, place->place,
                     "a column that %s lacks has values but no label, and is left out",
                     files->first.place.file);
        files->extra = 0;
    }
    for (size_t i = 0; i < files->first.count; i++)
        files->cells[i] = files->origin[i] == SIZE_MAX ? SLICE("") : cells[files->origin[i]];
    return files->load->sink.row(files->load->sink.context, files->cells, place);
}

bool files_read(const SourceRead *load) {
    MultiFile files = {.load = load};
    SourceSpec single = {.kind = SOURCE_FILE};
    SourceRead part = *load;
    part.spec = &single;
    part.sink = (RowSink){take_header, take_row, &files};
    bool ok = true;
    for (size_t i = 0; ok && i < load->spec->files.count; i++) {
        single.file = load->spec->files.items[i];
        ok = tabular_read(&part);
    }
    arena_free(&files.strings);
    return ok;
}
