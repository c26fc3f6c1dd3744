/* Tells whether a lookup's files have changed, or are still being written. */
#pragma once

#include "config/config.h"

#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    uint64_t digest; /* of each file's identity, size and times */
    size_t bytes;    /* the files' total size; 0 if unknown */
    bool has_pipe;   /* some file is a pipe or device, and cannot be read twice */
    double age;      /* seconds since the latest change */
} FileVersion;

/* The path at `index`: the compiled table, if any, then the source's files. NULL past the last. */
const char *lookup_file(const LookupSpec *lookup, size_t index);

FileVersion file_version_take(const LookupSpec *lookup);

/* One of a lookup's regular files, held open while it is read, so that a rename does not matter. */
typedef struct {
    const char *path;
    int descriptor;
    struct stat version;
    bool ends_in_line_end;
} WatchedFile;

typedef VECTOR(WatchedFile) WatchedFiles;

/* Skips files that cannot be opened. False if memory ran out. Close `files` either way. */
bool watched_files_open(WatchedFiles *files, const LookupSpec *lookup);

/* Closes the descriptors, and keeps what is known of the files. */
void watched_files_close(WatchedFiles *files);

/* Whether some process has the file open for writing. Only the file's owner and root can tell;
 * `*is_known` is false for others. */
bool watched_file_has_writer(const WatchedFile *file, bool *is_known);

bool watched_file_has_changed(const WatchedFile *file);
