#include "source/csv/cells.h"

#include <unicode/uchar.h>

Slice first_line_of(Slice text) {
    size_t size = 0;
    while (size < text.size && !is_line_end(text.data[size]))
        size++;
    bool two_bytes = slice_starts(slice_from(text, size), SLICE("\r\n"));
    return slice_head(text, size + 1 + two_bytes);
}

size_t count_lines(Slice text) {
    size_t lines = slice_count(text, '\r');
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r');
    return lines;
}

size_t cells_count_filled(const Slice *cells, size_t count) {
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += cell_is_filled(cells[i]);
    return filled;
}

bool cell_has_digit(Slice cell) {
    for (size_t i = 0; i < cell.size; i++)
        if (is_digit(cell.data[i]))
            return true;
    return false;
}

bool cell_has_letter(Slice cell) {
    for (size_t at = 0; at < cell.size;)
        if (is_ascii_letter(cell.data[at]) || u_isalpha(text_next(cell, &at)))
            return true;
    return false;
}

bool cell_is_numeric(Slice cell) {
    return !cell_has_letter(cell) && cell_has_digit(cell);
}

size_t cell_count_words(Slice cell) {
    size_t words = 0;
    for (size_t i = 0; i < cell.size; i++)
        words += cell.data[i] != ' ' && (i == 0 || cell.data[i - 1] == ' ');
    return words;
}

bool cell_starts_with(Slice cell, const char *prefix) {
    Slice wanted = slice_of(prefix);
    return slice_equal_caseless(slice_head(cell, wanted.size), wanted);
}

bool cell_ends_with(Slice cell, const char *suffix) {
    Slice wanted = slice_of(suffix);
    return cell.size >= wanted.size &&
           slice_equal_caseless(slice_from(cell, cell.size - wanted.size), wanted);
}

size_t cell_leading_word(Slice cell, const char *const *words) {
    size_t longest = 0;
    for (; cell.size && *words; words++) {
        if ((**words | 0x20) != (*cell.data | 0x20) || !cell_starts_with(cell, *words))
            continue;
        size_t size = strlen(*words);
        if (size == cell.size || cell.data[size] == ' ' || cell.data[size] == ':')
            longest = larger(longest, size);
    }
    return longest;
}
