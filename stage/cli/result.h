/* What became of one document. */
#pragma once

#include "spool.h"
#include "temporary.h"

#include <limits.h>
#include <stdio.h>

typedef enum {
    RESULT_DONE,
    RESULT_NO_TARGET, /* done too */
    RESULT_CURRENT,   /* left alone by --resume */
    RESULT_RETURNED,  /* failed, and was passed on unchanged */
    RESULT_FAILED,
    RESULT_FATAL /* failed, and nothing after it may be done */
} Verdict;

typedef struct {
    const char *name;
    size_t number; /* from 1 within a stream; 0 for a whole file */
    size_t bytes;
    Verdict verdict;
    Temporary *temporary; /* its finished output, if that waits to be renamed */
    Spool rejects;
    size_t said_end; /* where its messages end among those of its batch */
} Result;

static inline bool result_failed(const Result *result) {
    return result->verdict >= RESULT_RETURNED;
}

enum { RESULT_NAME_SIZE = PATH_MAX + 32 };

/* What messages and the report call the document. May use `room`. */
static inline const char *result_name(const Result *result, char room[RESULT_NAME_SIZE]) {
    if (result->number == 0)
        return result->name;
    snprintf(room, RESULT_NAME_SIZE, "%s#%zu", result->name, result->number);
    return room;
}
