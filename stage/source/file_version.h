/* Telling whether a lookup's files have changed. */
#pragma once

#include "config/config.h"

#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    uint64_t digest; /* of each file's identity, size and times */
    size_t bytes;    /* in all; 0 if unknown */
    bool has_pipe;   /* or anything else that cannot be read a second time */
    double age;      /* seconds since the latest change */
} FileVersion;

/* The paths of a lookup's table file and of its source's files; NULL past the last. */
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

/* Passes over files that cannot be opened. False if memory ran out. Close them either way. */
bool watched_files_open(WatchedFiles *files, const LookupSpec *lookup);

/* Closes the descriptors, and keeps what is known of the files. */
void watched_files_close(WatchedFiles *files);

/* Whether some process has the file open for writing. That is known only to its owner and to root.
 */
bool watched_file_has_writer(const WatchedFile *file, bool *is_known);

bool watched_file_has_changed(const WatchedFile *file);
