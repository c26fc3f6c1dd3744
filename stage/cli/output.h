/* Where enriched documents go.
 *
 * A regular file is written under a temporary name and renamed, so it is whole or untouched. It
 * keeps its mode and, where that is allowed, its owner; a symbolic link to it stays a link.
 * Standard output, a device and a pipe are written directly.
 *
 * Each function says what went wrong before it returns false. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    char *temporary, *destination; /* both NULL when writing directly */
    bool broken;                   /* a write failed */
    bool only_copy;                /* set this to have the file synced before the rename */
} Output;

/* `path` must outlast the output; NULL and "-" mean standard output. Close it even on failure. */
bool output_open(Output *output, const char *path);

/* An xmlenrich_write_fn, whose context is an Output. */
bool output_write(void *context, const char *bytes, size_t size);

/* Puts what was written in place if `keep`, or else discards what can still be discarded.
 * Returns whether it was kept. */
bool output_close(Output *output, bool keep);
