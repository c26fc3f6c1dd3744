/* The number format of each of a workbook's cell styles. A zeroed CellStyles has none. */
#pragma once

#include "source/xlsx/number_format.h"
#include "source/zip_file.h"

typedef struct {
    size_t id;
    NumberFormat format;
} CustomFormat;

typedef struct {
    size_t format_id;
    const NumberFormat *format;
} CellStyle;

typedef struct {
    VECTOR(CustomFormat) custom;
    VECTOR(CellStyle) styles;
    Arena strings;
} CellStyles;

bool cell_styles_read(CellStyles *styles, ZipFile *zip, size_t entry);

/* NULL if there is no such style. Style 0 is always there. */
const NumberFormat *cell_styles_format(const CellStyles *styles, size_t style);

void cell_styles_free(CellStyles *styles);
