#include "source/plain.h"

/* Each of these returns where the cell that `rest` starts with ends, or NULL if it is in doubt. */

static const char *take_quoted(Slice rest, char separator, Slice *cell) {
    const char *closing = memchr(rest.data + 1, *rest.data, rest.size - 1);
    if (!closing || (closing + 1 < slice_end(rest) && closing[1] != separator))
        return NULL;
    *cell = slice_between(rest.data + 1, closing);
    return closing + 1;
}

static const char *take_unquoted(Slice rest, char separator, char quote, Slice *cell) {
    const char *end = memchr(rest.data, separator, rest.size);
    *cell = end ? slice_between(rest.data, end) : rest;
    bool padded = cell->size && (*cell->data == ' ' || *cell->data == '\t');
    return padded && memchr(cell->data, quote, cell->size) ? NULL : slice_end(*cell);
}

size_t plain_split(Slice line, char separator, char quote, Slice *cells) {
    for (size_t count = 0;; count++) {
        const char *end = line.size && *line.data == quote
                              ? take_quoted(line, separator, &cells[count])
                              : take_unquoted(line, separator, quote, &cells[count]);
        if (!end)
            return 0;
        if (end == slice_end(line))
            return count + 1;
        line = slice_between(end + 1, slice_end(line));
    }
}
