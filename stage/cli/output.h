/* A file or stream being written.
 *
 * A regular file is written under a temporary name and renamed, so it is whole or untouched. It
 * keeps its mode and, where that is allowed, its owner; a symbolic link to it stays a link.
 * Standard output, a device and a pipe are written directly. A closed pipe ends the program.
 *
 * Each function says what went wrong before it returns false. */
#pragma once

#include "temporary.h"

#include <stddef.h>

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    Temporary *temporary;        /* NULL when writing directly */
    struct z_stream_s *deflater; /* NULL unless it is compressed */
    bool broken;                 /* opening it failed, or a write did */
    bool only_copy;              /* set this to have the file synced before the rename */
} Output;

/* Whether `path` would be written directly. */
bool output_is_direct(const char *path);

/* `path` must outlast the output; "-" means standard output. Close it even on failure. */
bool output_open(Output *output, const char *path, bool gzip);

bool output_write(Output *output, const void *bytes, size_t size);

/* Puts what was written in place if `keep`, or else discards what can still be discarded.
 * Returns whether it was kept. */
bool output_close(Output *output, bool keep);

/* Closes it, but leaves `temporary` for the caller to settle. Returns whether it can be kept. */
bool output_seal(Output *output, bool keep);
