/* Tests on the text of lines and cells, for telling rows from headers, titles and notes. */
#pragma once

#include "base/text.h"

static inline bool is_ascii_letter(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool is_usual_separator(char byte) {
    return byte == ',' || byte == ';' || byte == '\t' || byte == '|';
}

/* The first line of `text`, with its line end. */
Slice first_line_of(Slice text);

size_t count_lines(Slice text);

/* Whether `cell` has more than white space and invisible characters. */
static inline bool cell_is_filled(Slice cell) {
    return cell.size && ((signed char)*cell.data > ' ' || text_trim_invisible(cell).size);
}

size_t cells_count_filled(const Slice *cells, size_t count);

/* The number of cells up to the last filled one. */
static inline size_t cells_filled_width(const Slice *cells, size_t count) {
    while (count && !cell_is_filled(cells[count - 1]))
        count--;
    return count;
}

bool cell_has_digit(Slice cell);

/* Whether `cell` has a digit and no letter, as numbers, prices, dates and IPv4 addresses do. */
bool cell_is_numeric(Slice cell);

bool cell_has_letter(Slice cell);

/* Words are separated by spaces. */
size_t cell_count_words(Slice cell);

/* These two ignore the case of ASCII letters. */
bool cell_starts_with(Slice cell, const char *prefix);
bool cell_ends_with(Slice cell, const char *suffix);

/* The size of the longest of `words`, which ends with NULL, that the cell starts with as a whole
 * word, ignoring the case of ASCII letters; or 0. */
size_t cell_leading_word(Slice cell, const char *const *words);
