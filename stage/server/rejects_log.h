/* The service's rejects file. Any thread may add to it, and it may be rotated like a log: once it
 * has been moved, removed or emptied, the next records start a new file. */
#pragma once

#include "batch/rejects.h"

typedef struct {
    const char *path;
    pthread_mutex_t mutex; /* guards the rest */
    bool is_open;
    Rejects rejects;
} RejectsLog;

/* `path` must be a regular file, or none yet. If it is NULL, nothing may be added. */
bool rejects_log_open(RejectsLog *log, const char *path, Error *error);

/* The records are on disk, in the file that now has the path, when this succeeds. */
bool rejects_log_add(RejectsLog *log, const Spool *records, Error *error);

void rejects_log_close(RejectsLog *log);
