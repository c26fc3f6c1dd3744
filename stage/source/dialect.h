/* Working out a table's separator, and passing the lines that come before its rows. */
#pragma once

#include "source/decoder.h"

/* How many rows of one cell may stand above a wider table. */
enum { MOST_TITLE_ROWS = 10 };

/* No UTF-8 text has this byte. */
#define NO_QUOTE '\xFF'

typedef struct {
    char separator[5]; /* one character and a NUL */
    char quote;        /* ASCII, or NO_QUOTE */
    size_t first_line; /* the line on which the decoder's window now starts */
} Dialect;

/* Moves the decoder past skipRows and Excel's "sep=;" line. The separator is the configured one,
 * else that line's, else the one that the first row of several cells shows, else a comma. */
bool dialect_read(Dialect *dialect, Decoder *decoder, const FileSpec *spec);

/* The separator as a configuration would give it. */
const char *dialect_separator_name(const Dialect *dialect);
