/* A digest of all that decides a stage's output besides the document: the release, the settings and
 * the tables' rows. It leaves out how databases are reached, so it tells nothing of a password. */
#pragma once

#include "base/digest.h"
#include "base/error.h"

typedef struct {
    bool is_known;   /* false if a database is asked for each key, since its rows may change */
    bool reads_path; /* some XPath has $path, so the output also depends on that */
    Digest digest;
    size_t generation; /* of the tables that it was taken from */
} Fingerprint;

/* Computes the stage's fingerprint, which reads every row. */
bool fingerprint_take(Fingerprint *fingerprint, xmlenrich_stage *stage, Error *error);

/* Whether `fingerprint` is known, and no table has been loaded again since it was taken. */
bool fingerprint_holds(const Fingerprint *fingerprint, xmlenrich_stage *stage);
