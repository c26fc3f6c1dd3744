/* Tells from the record for resuming whether a file's output is up to date, and makes the entries
 * for new outputs. */
#pragma once

#include "batch/file_document.h"
#include "batch/worker.h"

typedef enum {
    OUTPUT_STALE,
    OUTPUT_CURRENT,
    OUTPUT_CURRENT_WITH_FAILURES /* a container in which the same documents would fail again */
} OutputState;

OutputState resume_output_state(Worker *worker, FileDocument *document);

/* Completes the result of a file whose output is not stale. Its outcome so far is that of reading
 * it for its keys, or else OUTCOME_CURRENT. */
void resume_conclude_skipped(Worker *worker, FileDocument *document, OutputState state);

/* Makes the entry for the result's file. An old output with no entry is kept if it equals the new
 * one. */
void resume_note_output(Worker *worker, FileDocument *document, Digest input, Digest output);

/* For a file that has been enriched, while its old output is still in place. */
void resume_warn_if_redone(Worker *worker, const FileDocument *document);
