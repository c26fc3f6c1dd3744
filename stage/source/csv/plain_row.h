/* Splits a plain row, 64 bytes at a time. A row is plain if it is one line, and each of its quotes
 * starts a cell, ends one, or is doubled between two that do. libcsv splits all other rows, and
 * would give the same cells for these. */
#pragma once

#include "base/buffer.h"
#include "base/simd/byte_vector.h"
#include "base/vector.h"

typedef struct {
    Bytes separators, quotes; /* the one character, sixteen times */
    char quote;
} PlainDialect;

typedef struct {
    size_t size; /* with the line end; 0 if the row is not plain, or memory ran out */
    bool has_doubled_quotes;
} PlainRow;

/* Neither character may be a line end, nor the quote white space or the separator. */
PlainDialect plain_dialect(char separator, char quote);

/* Splits the row that starts `text`, after which BLOCK bytes must be readable. A cell points into
 * `text` or, if it had doubled quotes, into `unquoted`. Either way a cell that stood in quotes has
 * a quote before it. */
PlainRow plain_row_split(const PlainDialect *dialect, Slice text, Slices *cells, Buffer *unquoted);
