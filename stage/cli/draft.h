/* One document's own output file, under --output-dir or --in-place.
 *
 * Nothing is created until there is much to write or the document is to be kept, so a small one
 * that fails or gets no edit costs no system call. A zeroed draft is ready, and can be reused. */
#pragma once

#include "array.h"
#include "output.h"

typedef struct {
    /* Set these before each document. */
    const char *path;
    bool gzip, in_place;

    Array held;
    bool opened;
    Output output;
    char *folder; /* the last one made sure of */
} Draft;

/* Says why and returns false if it fails. */
bool draft_write(Draft *draft, const char *bytes, size_t size);

/* Ends the document. If `keep`, completes the file and gives it out in `temporary`, to be renamed.
 * Returns whether that was done, and says why if it should have been. */
bool draft_finish(Draft *draft, bool keep, Temporary **temporary);

void draft_free(Draft *draft);
