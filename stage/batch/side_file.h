/* A file that gets lines from each document that is kept, in the documents' order, such as the
 * hits. A regular file is replaced at the end, wholly or not at all. */
#pragma once

#include "batch/settings.h"
#include "io/output.h"
#include "io/spool.h"

typedef struct {
    Output output;
    Buffer gathered; /* lines that wait until they are worth a write */
} SideFile;

/* Compresses by the suffix of `path`. Close `file` only if this succeeds. */
bool side_file_open(SideFile *file, const char *path, OutputOptions options, Error *error);

/* A pipe gets the lines at once. */
bool side_file_add(SideFile *file, const Spool *lines, Error *error);

/* Returns whether the file was kept. If it should have been, `file->output.error` says why not. */
bool side_file_close(SideFile *file, bool keep);
