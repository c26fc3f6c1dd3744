/* What became of one document. */
#pragma once

#include "batch/resume.h"
#include "io/spool.h"

#include <limits.h>
#include <stdio.h>

typedef enum {
    OUTCOME_DONE,
    OUTCOME_NO_TARGET, /* done too */
    OUTCOME_CURRENT,   /* its output is up to date, and nothing in it is counted */
    OUTCOME_COPIED,    /* it is no document, and was passed on unchanged */
    OUTCOME_RETURNED,  /* it failed, and was passed on unchanged */
    OUTCOME_WITHHELD,  /* it failed, and an empty document was passed on in its place */
    OUTCOME_FAILED,
    OUTCOME_FATAL /* it failed, and nothing after it may be done */
} Outcome;

/* What is left to do for a document that has an output file of its own. */
typedef struct {
    AtomicFile *written;  /* waits to be renamed; may be NULL */
    const char *replaced; /* the document's own path, if `written` is to replace that; or NULL */
    struct stat version;  /* of that file, when it was opened */
    bool is_recorded;     /* `entry` goes into the record for resuming */
    ResumeEntry entry;
} PendingFile;

/* What became of the documents in a WARC file or an archive; batch/totals.h has its members. */
typedef struct ContainerTotals ContainerTotals;
void container_totals_free(ContainerTotals *contents);

typedef struct {
    const char *name;
    size_t number; /* from 1 within a stream; 0 for a whole file */
    size_t bytes;
    Outcome outcome;
    bool is_current; /* its output is up to date; if its keys are wanted, it is also done */
    Spool rejects;
    Spool side_lines[SIDE_COUNT];
    ContainerTotals *contents; /* allocated, if the input is a container; or NULL */
    PendingFile *file;         /* allocated; or NULL */
    size_t messages_end;       /* where its messages end among those of its block */
} Result;

static inline bool outcome_is_done(Outcome outcome) {
    return outcome == OUTCOME_DONE || outcome == OUTCOME_NO_TARGET;
}

static inline bool outcome_is_failure(Outcome outcome) {
    return !outcome_is_done(outcome) && outcome != OUTCOME_CURRENT && outcome != OUTCOME_COPIED;
}

/* Frees what the result holds, and removes a file that still waits. */
static inline void result_release(Result *result) {
    spool_free(&result->rejects);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        spool_free(&result->side_lines[i]);
    if (result->contents)
        container_totals_free(result->contents);
    result->contents = NULL;
    if (result->file)
        atomic_file_discard(result->file->written);
    free(result->file);
    result->file = NULL;
}

enum { RESULT_NAME_SIZE = PATH_MAX + 32 };

/* What messages and the report call the document. May use `room`. */
static inline const char *result_name(const Result *result, char room[RESULT_NAME_SIZE]) {
    if (result->number == 0)
        return result->name;
    snprintf(room, RESULT_NAME_SIZE, "%s#%zu", result->name, result->number);
    return room;
}
