/* The file that rejected records are moved to.
 *
 * A regular file is added to where it is, and is a whole document after each addition, so however
 * the run ends it has the records of every document whose output was kept. An addition that was cut
 * off is removed when the file is next added to. A pipe or a device is written as a stream, and
 * gets its end tag last. */
#pragma once

#include "io/output.h"
#include "io/spool.h"

typedef enum {
    REJECTS_REPLACE,     /* the old file goes when the first document is kept */
    REJECTS_WITH_OUTPUT, /* the old file goes at the end, and only if the one output is kept */
    REJECTS_ONLY_COPY    /* the file may hold the only copy of records: add to it, and sync */
} RejectsMode;

typedef struct {
    const char *path;
    RejectsMode mode;
    OutputOptions options;
    int descriptor;   /* negative for a stream */
    off_t end;        /* where the end tag starts */
    bool started;     /* a document has been kept */
    bool had_records; /* from an earlier run */
    bool is_outdated; /* the file is an earlier run's, and is yet to be replaced */
    Output stream;
} Rejects;

/* Close `rejects` only if this succeeds. A new file is for no more than `options.readers`. */
bool rejects_open(Rejects *rejects, const char *path, RejectsMode mode, OutputOptions options,
                  Error *error);

/* For each document that is kept, even one with no rejects. Adds all of them or none. */
bool rejects_add(Rejects *rejects, const Spool *records, Error *error);

/* For a regular file: whether the path still names it, and nobody else has changed its size. */
bool rejects_are_in_place(const Rejects *rejects);

/* `output_kept` matters only under REJECTS_WITH_OUTPUT. */
bool rejects_close(Rejects *rejects, bool output_kept, Error *error);
