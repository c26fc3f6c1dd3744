/* The texts that a workbook keeps in one list, and that its cells give by number. There may be one
 * for each cell, so they are kept in scratch files. A zeroed SharedStrings is empty. */
#pragma once

#include "source/scratch_file.h"
#include "source/zip_file.h"

typedef struct {
    ScratchFile texts;
    ScratchFile offsets; /* a size_t for where each text starts, and one for where the last ends */
    size_t count;
} SharedStrings;

bool shared_strings_read(SharedStrings *strings, ZipFile *zip, size_t entry);

/* Appends a text, whose `index` must be less than the count. */
bool shared_strings_get(SharedStrings *strings, size_t index, Buffer *out, Error *error);

void shared_strings_free(SharedStrings *strings);
