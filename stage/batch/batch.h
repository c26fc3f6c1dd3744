/* Enriching many documents, from files, folders or streams, on several threads. The command uses
 * this directly, and programs through handle.c.
 *
 * A batch never prints or exits. What stops it from starting is returned as an Error. Every other
 * message goes to the callbacks in its settings. */
#pragma once

#include "batch/ordered_output.h"
#include "batch/overwrite_check.h"

typedef struct {
    xmlenrich_stage *stage;
    const BatchSettings *settings;
    InputList inputs;
    CheckedInputs checked;
    char *record_path; /* of the record for resuming; NULL if there is none */

    bool output_waits; /* all documents go to one file, which is kept or not at the end */

    Delivery delivery;
    Output output;
    Rejects rejects;
    SideFile side_files[SIDE_COUNT];
    ResumeRecord record;
    bool has_few_hits; /* a lookup has not reached the least hit rate */
    bool is_counted;   /* the stage's statistics have this batch's hits and misses */
} Batch;

/* Lists the inputs, and checks that the settings would destroy nothing. No file is written yet.
 * `batch` must not move. Free it even if this fails. */
bool batch_init(Batch *batch, xmlenrich_stage *stage, const BatchSettings *settings, Error *error);
void batch_free(Batch *batch);

typedef enum {
    BATCH_DONE,
    BATCH_FAILED,     /* a document or an output failed, or too few keys hit */
    BATCH_REFUSED,    /* the rejects or a side file cannot be written, so no document was read */
    BATCH_PIPE_CLOSED /* nobody reads the output any more */
} BatchStatus;

/* Enriches the documents. The stage's statistics count only those whose output was kept, or would
 * have been but for a dry run or too few hits. */
BatchStatus batch_run(Batch *batch);

/* For a program about to end, from any thread: no document is committed after this. The totals and
 * the stage's statistics are then final. */
void batch_halt(Batch *batch);

static inline const BatchTotals *batch_totals(const Batch *batch) {
    return &batch->delivery.totals;
}

/* For a stage's warning callback: keeps a warning in its place among the documents' messages. False
 * if this thread is not at work on a document. */
static inline bool batch_hold_warning(const Error *warning) {
    return ordered_output_hold_message(warning);
}
