#include "source/csv/plain_row.h"

#include "base/simd/marks.h"

/* A bit for each byte of a block, the lowest for the first. */
typedef struct {
    uint64_t separators, quotes, line_ends;
} RowMarks;

PlainDialect plain_dialect(char separator, char quote) {
    Bytes zero = {0};
    return (PlainDialect){zero + (signed char)separator, zero + (signed char)quote, quote};
}

static inline RowMarks mark_block(const PlainDialect *dialect, const char *block) {
    RowMarks marks = {0};
#pragma GCC unroll 4
    for (size_t at = 0; at < BLOCK; at += sizeof(Bytes)) {
        Bytes bytes = bytes_load(block + at);
        marks.separators |= bytes_to_bits(bytes == dialect->separators) << at;
        marks.quotes |= bytes_to_bits(bytes == dialect->quotes) << at;
        marks.line_ends |= bytes_to_bits((bytes == '\n') | (bytes == '\r')) << at;
    }
    return marks;
}

/* Sets each bit that has an odd number of set bits at or below it. */
static inline uint64_t prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < BLOCK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static bool undouble_quotes(Slice row, char quote, Slices *cells, Buffer *unquoted) {
    buffer_clear(unquoted);
    char *to = buffer_room(unquoted, row.size);
    if (!to)
        return false;
    FOR_EACH (cell, *cells) {
        if (cell->data == row.data || cell->data[-1] != quote)
            continue;
        *to++ = quote;
        const char *start = to;
        for (const char *from = cell->data, *end = slice_end(*cell); from < end; from++) {
            *to++ = *from;
            from += *from == quote;
        }
        *cell = slice_between(start, to);
    }
    return true;
}

/* The size of the row whose line end starts at `end`; 0 if that is past `text`. */
static inline size_t size_with_line_end(Slice text, size_t end) {
    if (end >= text.size)
        return 0;
    return end + 1 + (text.data[end] == '\r' && end + 1 < text.size && text.data[end + 1] == '\n');
}

PlainRow plain_row_split(const PlainDialect *dialect, Slice text, Slices *cells, Buffer *unquoted) {
    /* What the block before passes on: whether it ended in quotes, a cell, or a quoted text. */
    uint64_t was_inside = 0, after_cell = 1, after_closing = 0, doubled = 0;
    const char *start = text.data, quote = dialect->quote;
    cells->count = 0;
    for (size_t at = 0; at < text.size && VECTOR_RESERVE(*cells, BLOCK); at += BLOCK) {
        RowMarks marks = mark_block(dialect, text.data + at);
        uint64_t in_row = marks.line_ends ^ (marks.line_ends - 1);
        uint64_t line_end = marks.line_ends & in_row, quotes = marks.quotes & in_row;
        uint64_t inside = prefix_xor(quotes) ^ was_inside;
        uint64_t ends = (marks.separators | line_end) & in_row & ~inside;
        uint64_t opening = quotes & inside, closing = quotes & ~inside;
        after_cell |= ends << 1;
        after_closing |= closing << 1;
        if ((line_end & inside) | (opening & ~(after_cell | after_closing)) |
            (after_closing & ~(ends | opening)))
            break;
        doubled |= opening & after_closing;
        Slice *cell = cells->items + cells->count;
        for (uint64_t left = ends; left; left &= left - 1) {
            const char *end = text.data + at + __builtin_ctzll(left);
            size_t quoted = *start == quote;
            *cell++ = slice_between(start + quoted, end - quoted);
            start = end + 1;
        }
        cells->count = (size_t)(cell - cells->items);
        if (line_end) {
            size_t size = size_with_line_end(text, at + (size_t)__builtin_ctzll(line_end));
            if (size && doubled && !undouble_quotes(slice_head(text, size), quote, cells, unquoted))
                break;
            return (PlainRow){size, doubled != 0};
        }
        was_inside = 0 - (inside >> (BLOCK - 1));
        after_cell = ends >> (BLOCK - 1);
        after_closing = closing >> (BLOCK - 1);
    }
    return (PlainRow){0};
}
