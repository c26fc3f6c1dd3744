/* One document's own output file.
 *
 * Nothing is created until there is much to write or the document is to be kept, so a small one
 * that fails or gets no edit costs no system call. A zeroed OutputFile is ready, and can be reused.
 */
#pragma once

#include "base/buffer.h"
#include "io/output.h"

typedef struct {
    const char *path;
    OutputOptions options; /* may be changed until the first write */
    bool makes_folder;

    Buffer held;
    bool opened;
    Output output; /* its `error` says why a call failed */
    char *folder;  /* the last folder that was made or found to exist */
} OutputFile;

/* Before each document. `path` must last until the file is finished. */
void output_file_begin(OutputFile *file, const char *path, OutputOptions options,
                       bool makes_folder);

/* Optional: creates the file now, to learn early that it cannot be. */
bool output_file_open(OutputFile *file);

bool output_file_write(OutputFile *file, Slice bytes);

/* Completes the file, and gives it out to be committed. `*written` is NULL for a device or a pipe.
 */
bool output_file_finish(OutputFile *file, AtomicFile **written);

void output_file_discard(OutputFile *file);
void output_file_free(OutputFile *file);
