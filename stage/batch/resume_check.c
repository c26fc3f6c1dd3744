#include "batch/resume_check.h"

#include "api/stage.h"
#include "io/path.h"

#include <unistd.h>

/* The input's name picks its format. Only in a folder does an output keep a compression that its
 * name does not tell of. */
static void add_file_facts(Digest *digest, const Worker *worker, const FileDocument *document) {
    const BatchSettings *settings = worker->pool->settings;
    bool reads_path = worker->pool->work->fingerprint.reads_path;
    digest_add(digest, slice_of(reads_path ? document->path : path_name(document->path)));
    digest_add(digest, settings->folder ? SLICE("folder") : SLICE(""));
    if (!settings->base_url)
        return;
    digest_add(digest, slice_of(settings->base_url));
    digest_add(digest, slice_of(document->path + document->entry->below));
}

/* All that decides a file's output besides its bytes. The limits count only for a container that
 * `has_failures`, so that changing one leaves whole outputs alone. */
static Digest settings_digest(const Worker *worker, const FileDocument *document,
                              bool has_failures) {
    const BatchWork *work = worker->pool->work;
    if (document->entry->is_rest)
        return (Digest){0};
    Digest digest = work->fingerprint.digest;
    Slice limits = {(const char *)work->stage->limits.of, sizeof work->stage->limits.of};
    digest_add(&digest, has_failures ? limits : SLICE(""));
    add_file_facts(&digest, worker, document);
    return digest;
}

static bool has_failed_documents(const Result *result) {
    return result->contents && result->contents->totals.failed;
}

OutputState resume_output_state(Worker *worker, FileDocument *document) {
    const BatchWork *work = worker->pool->work;
    const char *name = document->recorded_name;
    const ResumeEntry *entry = resume_find(work->delivery->record, name);
    document->is_recorded = entry && work->fingerprint.is_known;
    Digest input, output;
    if (!entry || !fingerprint_holds(&work->fingerprint, work->stage) ||
        path_is_standard(document->path) ||
        !resume_digest_file(document->destination, worker->output_hasher, &output) ||
        !resume_digest_file(document->path, worker->input_hasher, &input))
        return OUTPUT_STALE;
    ResumeEntry now = resume_entry(name, settings_digest(worker, document, false), input, output);
    if (digest_equal(now.digest, entry->digest))
        return OUTPUT_CURRENT;
    now = resume_entry(name, settings_digest(worker, document, true), input, output);
    return digest_equal(now.digest, entry->digest) ? OUTPUT_CURRENT_WITH_FAILURES : OUTPUT_STALE;
}

void resume_conclude_skipped(Worker *worker, FileDocument *document, OutputState state) {
    Result *result = &document->result;
    bool had_failures = state == OUTPUT_CURRENT_WITH_FAILURES;
    if (outcome_is_failure(result->outcome))
        return;
    if (had_failures == has_failed_documents(result)) {
        result->is_current = !had_failures;
        return;
    }
    /* Keys that were read now would not be those of the output. */
    error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, (Place){.file = document->path},
              "its output is up to date, but some of its documents %s",
              had_failures ? "failed when that was made" : "cannot be read again for their keys");
    result->outcome = OUTCOME_RETURNED;
}

void resume_note_output(Worker *worker, FileDocument *document, Digest input, Digest output) {
    const BatchWork *work = worker->pool->work;
    Result *result = &document->result;
    bool has_failures = has_failed_documents(result), is_rest = document->entry->is_rest;
    PendingFile *file = result->file;
    file->is_recorded = is_rest || fingerprint_holds(&work->fingerprint, work->stage);
    file->entry = resume_entry(document->recorded_name,
                               settings_digest(worker, document, has_failures), input, output);
    Digest old;
    if (document->is_recorded || has_failures || spool_size(&worker->rejects) ||
        !resume_digest_file(document->destination, worker->output_hasher, &old) ||
        !digest_equal(old, output))
        return;
    atomic_file_discard(file->written);
    file->written = NULL;
    result->is_current = true;
    if (is_rest || !batch_reads_skipped_inputs(worker->pool->settings))
        result->outcome = OUTCOME_CURRENT;
}

void resume_warn_if_redone(Worker *worker, const FileDocument *document) {
    const Rejects *rejects = worker_delivery(worker)->rejects;
    Warnings warnings = batch_warnings(worker->pool->settings);
    if (rejects && rejects->had_records && outcome_is_done(document->result.outcome) &&
        !document->result.is_current && access(document->destination, F_OK) == 0 &&
        !atomic_exchange(&worker->pool->warned_of_redoing, true))
        send_warning(&warnings, (Place){.file = rejects->path},
                     "some documents are being done again, and their earlier rejects stay in this "
                     "file");
}
