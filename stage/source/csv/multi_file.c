/* Several files as one table. The first gives the header, and the others are arranged to fit it. */
#include "source/csv/cells.h"
#include "source/labels.h"

typedef struct {
    const SourceRead *load;
    Arena strings;
    Header first;   /* its count is 0 until there is one */
    size_t *origin; /* for each of its columns, the current file's; SIZE_MAX if that has none */
    Slice *cells;
    size_t extra; /* how many unlabelled columns the current file has past the first file's */
} Merge;

static bool take_first(Merge *merge, const Header *header) {
    merge->origin = arena_take(&merge->strings, header->count * sizeof *merge->origin);
    merge->cells = arena_take(&merge->strings, header->count * sizeof *merge->cells);
    if (!merge->origin || !merge->cells || !header_copy(&merge->first, header, &merge->strings))
        return FAIL_MEMORY(merge->load->error);
    for (size_t i = 0; i < header->count; i++)
        merge->origin[i] = i;
    return merge->load->sink.header(merge->load->sink.context, header);
}

static bool take_header(void *context, const Header *header) {
    Merge *merge = context;
    const Header *first = &merge->first;
    if (first->count == 0)
        return take_first(merge, header);
    size_t count = cells_filled_width(header->labels, header->count);
    size_t first_count = cells_filled_width(first->labels, first->count);
    merge->extra = header->count - smaller(header->count, first->count);
    if (count > first_count)
        return FAIL_TABLE(merge->load->error, header->place,
                          "this file has %zu columns, but %s, whose header is the table's, has %zu",
                          count, first->place.file, first_count);
    for (size_t i = 0; i < first->count; i++) {
        merge->origin[i] = i < header->count ? i : SIZE_MAX;
        bool by_label = !first->numbered && !header->numbered && first->labels[i].size;
        if (by_label && !label_find(header, (Setting){first->labels[i].data, header->place},
                                    &merge->origin[i], merge->load->error))
            return false;
    }
    return true;
}

static bool take_row(void *context, const Slice *cells, const RowPlace *place) {
    Merge *merge = context;
    if (merge->extra && cells_count_filled(cells + merge->first.count, merge->extra)) {
        send_warning(merge->load->warnings, place->place,
                     "a column that %s lacks has values but no label, and is left out",
                     merge->first.place.file);
        merge->extra = 0;
    }
    for (size_t i = 0; i < merge->first.count; i++)
        merge->cells[i] = merge->origin[i] == SIZE_MAX ? SLICE("") : cells[merge->origin[i]];
    return merge->load->sink.row(merge->load->sink.context, merge->cells, place);
}

bool files_read(const SourceRead *load) {
    Merge merge = {.load = load};
    SourceSpec single = {.kind = SOURCE_FILE};
    SourceRead part = *load;
    part.spec = &single;
    part.sink = (RowSink){take_header, take_row, &merge};
    bool ok = true;
    for (size_t i = 0; ok && i < load->spec->files.count; i++) {
        single.file = load->spec->files.items[i];
        ok = tabular_read(&part);
    }
    arena_free(&merge.strings);
    return ok;
}
