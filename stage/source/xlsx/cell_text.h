/* Turns what a workbook stores for a cell into the table's text. Each function appends to `out`.
 * Numbers are handled as decimal digits, so the locale plays no part. */
#pragma once

#include "base/buffer.h"
#include "source/xlsx/number_format.h"

typedef enum {
    STORED_VALID,
    STORED_FALSE_DATE, /* the text is Excel's 1900-01-00 or 1900-02-29, days that never were */
    STORED_MALFORMED
} StoredValue;

/* Decodes escapes such as _x000D_. */
void cell_text_of_string(Buffer *out, Slice stored);

/* A number is a date or a time if its format says so. `is_computed` if a formula gave it. */
StoredValue cell_text_of_number(Buffer *out, Slice stored, const NumberFormat *format,
                                bool counts_from_1904, bool is_computed);

/* For the cells of type "d", which hold ISO 8601. */
void cell_text_of_date(Buffer *out, Slice stored, const NumberFormat *format);
