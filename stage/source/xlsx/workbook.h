/* Finds the sheet that a lookup asks for in a workbook, and the other parts that its cells need. */
#pragma once

#include "source/zip_file.h"

typedef struct {
    const char *name;              /* of the file and the sheet, for places */
    size_t sheet, strings, styles; /* entries of the zip; the last two may be NO_ENTRY */
    bool counts_from_1904;
    bool asks_to_be_computed; /* whenever it is opened, as the libraries that compute nothing do */
} Workbook;

bool workbook_read(Workbook *workbook, ZipFile *zip);
