/* The file of --rejects.
 *
 * A regular file is written where it is, and is a whole document after each addition, so however
 * the run ends it has the records of every document whose output was kept. An addition that was cut
 * off is removed when the file is next added to. Anything else is a
 * stream, which gets its end tag last.
 *
 * Each function says what went wrong before it returns false. */
#pragma once

#include "output.h"
#include "spool.h"

typedef struct {
    const char *path;
    bool precious;    /* it may be the only copy: never overwritten, and synced */
    int descriptor;   /* negative for a stream */
    off_t end;        /* where the end tag starts */
    bool resumed;     /* nothing has been added since an earlier run wrote it */
    bool had_records; /* from an earlier run */
    Output stream;
} Rejects;

/* Close it only if this succeeds. */
bool rejects_open(Rejects *rejects, const char *path, bool precious);

/* Adds all of them or none. */
bool rejects_add(Rejects *rejects, Spool *spool);

bool rejects_close(Rejects *rejects);
