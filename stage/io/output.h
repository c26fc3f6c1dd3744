/* A file or stream being written, compressed if that is asked for.
 *
 * A regular file is an AtomicFile, so it is whole or untouched; a symbolic link to it stays a link.
 * Standard output, a device and a pipe are written directly. */
#pragma once

#include "base/digest.h"
#include "io/atomic_file.h"
#include "io/compression.h"

typedef struct {
    const Compression *compression; /* NULL for plain bytes */
    size_t threads;                 /* that may compress; 0 is as 1 */
    Readers readers;                /* of a new file */
    AtomicFileList *unfinished;     /* may be NULL */
    Hasher *hasher;                 /* is given the file's bytes; may be NULL */
    bool syncs; /* fsync before the rename, since the old file is the only copy */
} OutputOptions;

typedef struct {
    const char *name; /* for messages */
    OutputOptions options;
    int descriptor;
    AtomicFile *file; /* NULL when writing directly */
    void *encoder;
    bool broken;      /* opening it failed, or a write did; `error` says why */
    bool pipe_closed; /* that write failed because nobody reads any more */
    Error error;
} Output;

/* Whether `path` would be written directly. */
bool output_is_direct(const char *path);

/* `path` must outlast the output; "-" means standard output. Close `output` even on failure. */
bool output_open(Output *output, const char *path, OutputOptions options);

bool output_write(Output *output, Slice bytes);

/* Puts what was written in place if `keep`, or else discards what can still be discarded.
 * Returns whether it was kept. */
bool output_close(Output *output, bool keep);

/* Like output_close, but leaves a kept `file` for the caller to commit or discard. */
bool output_finish(Output *output, bool keep);
