/* The table on a sheet of an .xlsx workbook. Titles, totals and notes are kept out as in CSV. */
#pragma once

#include "source/zip_file.h"

/* Sends the header and the rows to the sink of the zip's SourceRead. */
bool sheet_table_read(ZipFile *zip);
