/* Several files as one table. The first gives the header, and the others are arranged to fit it. */
#include "base/text.h"
#include "source/labels.h"

typedef struct {
    const Load *load;
    Arena strings;
    Header first;   /* its count is 0 until there is one */
    size_t *origin; /* for each of its columns, the current file's; SIZE_MAX if that has none */
    Slice *cells;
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
    if (header->count > first->count)
        return FAIL_TABLE(merge->load->error, header->place,
                          "this file has %zu columns, but %s, whose header is the table's, has %zu",
                          header->count, first->place.file, first->count);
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
    for (size_t i = 0; i < merge->first.count; i++)
        merge->cells[i] = merge->origin[i] == SIZE_MAX ? SLICE("") : cells[merge->origin[i]];
    return merge->load->sink.row(merge->load->sink.context, merge->cells, place);
}

bool files_read(const Load *load) {
    Merge merge = {.load = load};
    SourceSpec single = {.kind = SOURCE_FILE};
    Load part = *load;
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
