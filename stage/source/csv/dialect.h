/* Working out how a table's cells are separated and quoted, and passing the lines that skipRows
 * covers. */
#pragma once

#include "source/csv/decoder.h"

/* No UTF-8 text has these bytes. */
#define NO_QUOTE '\xFF'
#define NO_SEPARATOR "\xFD"

/* The separators that are detected, the likeliest first. */
#define USUAL_SEPARATORS "\t,;|"

typedef struct {
    char separator[5];   /* one character and a NUL; NO_SEPARATOR in a list of one column */
    char quote;          /* ASCII, or NO_QUOTE */
    char escape;         /* ASCII, or 0 */
    const char *comment; /* as configured: NULL if it is not stated, and empty for none */
    bool reads_formulas; /* the cell ="007" is 007 */
    size_t first_line;   /* the line on which the decoder's window now starts */
} Dialect;

/* Moves the decoder past skipRows and Excel's "sep=;" line, and leaves the first rows in its
 * window. The separator is the configured one, else that line's, else what those rows show. */
bool dialect_read(Dialect *dialect, Decoder *decoder, const SourceRead *load);

/* The separator as a configuration would give it. */
const char *dialect_separator_name(const Dialect *dialect);

static inline bool is_usual_separator(char byte) {
    return byte == ',' || byte == ';' || byte == '\t' || byte == '|';
}
