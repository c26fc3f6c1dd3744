/* How a table's cells are separated, quoted and escaped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* No UTF-8 text has these bytes. */
#define NO_QUOTE '\xFF'
#define NO_SEPARATOR "\xFD"

typedef struct {
    char separator[5];   /* one character and a NUL; NO_SEPARATOR in a list of one column */
    char quote;          /* ASCII, or NO_QUOTE */
    char escape;         /* ASCII, or 0 */
    const char *comment; /* as configured: NULL if it is not stated, and empty for none */
    bool reads_formulas; /* the cell ="007" is 007 */
    size_t first_line;   /* the line on which the decoder's window now starts */
} Dialect;

/* The separator as a configuration would give it. */
static inline const char *dialect_separator_name(const Dialect *dialect) {
    return *dialect->separator == '\t' ? "tab" : dialect->separator;
}
