/* One document after another: decoded, taken through the passes, and encoded again. */
#pragma once

#include "api/stage.h"
#include "enrich/pass.h"

typedef enum { RUN_IDLE, RUN_READING, RUN_FAILED } RunState;

typedef struct {
    xmlenrich_write_fn *write; /* may be NULL */
    void *context;
} Callback;

typedef struct xmlenrich_run {
    Stage *stage;
    Callback output, rejects;
    Sink reject_sink;

    /* The plan is held only during a document, so that an idle run keeps no old table alive. */
    TableSet *table_set;
    size_t generation; /* of the plan that the passes were made for; 0 if they are not whole */
    Pass *passes;
    size_t count;
    Transcoder transcoder;

    RunState state;
    Document document;
    Error error;
    char name[sizeof((Error *)NULL)->file];
    size_t bytes;
    unsigned outcome;
    bool defers_counts; /* its owner adds them to the stage, once a document has been written */

    KeyBuilder
        *keyers; /* for direct lookups: NULL, or one for each lookup, opened when it is needed */
    struct xmlenrich_run *next_spare;
} Run;

/* Making a run costs more than a small document does, so the stage keeps them for the calls that
 * take none. The borrower sets `output`. Returning accepts NULL. */
Run *run_borrow(Stage *stage, Error *error);
void run_return(Run *run);

/* These tell of the document that was last finished. `counts` gets one for each lookup. */
void run_get_counts(const Run *run, Counts *counts);
bool run_was_malformed(const Run *run);
