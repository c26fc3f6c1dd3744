#include "server/rejects_log.h"

static bool reopen(RejectsLog *log, Error *error) {
    rejects_log_close(log);
    if (output_is_direct(log->path))
        return FAIL(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = log->path},
                    "the service's rejects need a regular file");
    log->is_open =
        rejects_open(&log->rejects, log->path, REJECTS_ONLY_COPY, (OutputOptions){0}, error);
    return log->is_open;
}

bool rejects_log_open(RejectsLog *log, const char *path, Error *error) {
    *log = (RejectsLog){.path = path, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return !path || reopen(log, error);
}

static bool add(RejectsLog *log, const Spool *records, Error *error) {
    bool is_ready = log->is_open && rejects_are_in_place(&log->rejects);
    return (is_ready || reopen(log, error)) && rejects_add(&log->rejects, records, error);
}

/* A file that is rotated during the write may be read without these records, so they are repeated.
 */
bool rejects_log_add(RejectsLog *log, const Spool *records, Error *error) {
    pthread_mutex_lock(&log->mutex);
    bool ok = add(log, records, error) &&
              (rejects_are_in_place(&log->rejects) || add(log, records, error));
    pthread_mutex_unlock(&log->mutex);
    return ok;
}

/* Each addition has been synced, so closing can lose nothing. */
void rejects_log_close(RejectsLog *log) {
    Error ignored;
    if (log->is_open)
        rejects_close(&log->rejects, true, &ignored);
    log->is_open = false;
}
