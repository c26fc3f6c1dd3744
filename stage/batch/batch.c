#include "batch/batch.h"

#include "api/stage_files.h"
#include "batch/hit_rate.h"
#include "batch/workers.h"
#include "io/path.h"

#include <errno.h>
#include <unistd.h>

static bool check_overwriting(Batch *batch, Error *error) {
    LookupFiles files = {0};
    Arena paths = {0};
    bool ok = stage_list_files(batch->stage, &paths, &files);
    if (ok)
        ok = overwrite_check(&batch->inputs, &files, batch->record_path, batch->settings,
                             &batch->checked, error);
    else
        ok = FAIL_MEMORY(error);
    free(files.items);
    arena_free(&paths);
    return ok;
}

static bool check_settings(const Batch *batch, Error *error) {
    const BatchSettings *settings = batch->settings;
    size_t inputs = batch->inputs.entries.count;
    if (settings->output && inputs > 1 && !settings->framing && !path_is_standard(settings->output))
        return FAIL_CONFIG(error, NOWHERE,
                           "%s takes one document, but there are %zu inputs; %s takes many",
                           SETTING("output"), inputs, SETTING("output-dir"));
    FOR_EACH (spec, batch->stage->config.lookups)
        if (spec_policy_with(spec, MISS_REJECT) && !settings->rejects &&
            !settings->callbacks.reject && !settings->is_dry_run)
            return FAIL_CONFIG(error, NOWHERE, "the lookup '%s' has %s reject, which needs %s FILE",
                               spec->name, spec_policy_with(spec, MISS_REJECT), SETTING("rejects"));
    return true;
}

/* Whether all documents go to one Output. One document in a regular file has a file of its own. */
static bool has_one_output(const BatchSettings *settings) {
    return settings->output && (settings->framing || output_is_direct(settings->output));
}

bool batch_init(Batch *batch, xmlenrich_stage *stage, const BatchSettings *settings, Error *error) {
    *batch = (Batch){.stage = stage, .settings = settings};
    batch->output_waits =
        !settings->is_dry_run && has_one_output(settings) && !output_is_direct(settings->output);
    bool has_record = settings->resume && !has_one_output(settings);
    if (!delivery_init(&batch->delivery, settings, stage) ||
        (has_record && !(batch->record_path = resume_record_path(settings))))
        return FAIL_MEMORY(error);
    if (!input_list_gather(&batch->inputs, settings, error))
        return false;
    batch->delivery.totals.skipped = batch->inputs.skipped;
    return check_settings(batch, error) && check_overwriting(batch, error);
}

void batch_free(Batch *batch) {
    input_list_free(&batch->inputs);
    delivery_free(&batch->delivery);
    free(batch->record_path);
}

/* The caller holds the delivery's mutex. */
static void count_in_stage(Batch *batch, bool output_kept) {
    const Delivery *delivery = &batch->delivery;
    if (output_kept && !batch->is_counted)
        stage_add_counts(batch->stage, delivery->counts);
    batch->is_counted = true;
}

void batch_halt(Batch *batch) {
    delivery_halt(&batch->delivery);
    count_in_stage(batch, !batch->output_waits);
}

static bool all_failed(const BatchTotals *totals) {
    return totals->failed && totals->failed == totals->documents + totals->current;
}

/* Reports each lookup that is below the least hit rate. If every document failed, or the output's
 * reader has gone, that is the reason to give. */
static void check_hit_rates(Batch *batch) {
    const Delivery *delivery = &batch->delivery;
    if (!batch->settings->checks_hit_rate || all_failed(&delivery->totals) ||
        batch->output.pipe_closed)
        return;
    for (size_t i = 0; i < delivery->lookup_count; i++) {
        Error error;
        if (hit_rate_check(batch->stage->lookups[i].spec->name, &delivery->rated[i],
                           batch->settings->min_hit_rate, &error))
            continue;
        delivery_report(delivery, &error);
        batch->has_few_hits = true;
    }
}

static bool run_workers(Batch *batch, const BatchWork *work) {
    Delivery *delivery = &batch->delivery;
    delivery->holds =
        batch->settings->checks_hit_rate && !delivery->output && !batch->settings->is_dry_run;
    if (!workers_run(work))
        return delivery_fail_for_memory(delivery);
    if (batch->settings->stop->reasons & STOP_CANCELLED) {
        Error error;
        error_set(&error, XMLENRICH_ERROR_CANCELLED, NOWHERE, "the batch was cancelled");
        delivery_fail(delivery, &error);
    } else {
        check_hit_rates(batch);
    }
    delivery_release(delivery, !batch->has_few_hits && !delivery->broken);
    return true;
}

static bool do_documents(Batch *batch) {
    Delivery *delivery = &batch->delivery;
    BatchWork work = {.stage = batch->stage,
                      .inputs = &batch->inputs,
                      .delivery = delivery,
                      .replaces_input = batch->checked.replaces_input};
    if (!batch->record_path || batch->settings->is_dry_run)
        return run_workers(batch, &work);
    Error error;
    bool ok = resume_open(&batch->record, batch->record_path, batch->checked.readers,
                          batch->settings->unfinished, &error) &&
              fingerprint_take(&work.fingerprint, batch->stage, &error);
    delivery->record = &batch->record;
    ok = ok ? run_workers(batch, &work) : delivery_fail(delivery, &error);
    resume_close(&batch->record);
    return ok;
}

static OutputOptions output_options(const Batch *batch) {
    return (OutputOptions){.readers = batch->checked.readers,
                           .unfinished = batch->settings->unfinished};
}

/* A record for resuming that an earlier batch left would vouch for documents whose rejects are
 * about to be replaced. */
static bool remove_old_record(const BatchSettings *settings, Error *error) {
    if (settings->in_place || has_one_output(settings))
        return true;
    char *path = resume_record_path(settings);
    if (!path)
        return FAIL_MEMORY(error);
    bool ok = unlink(path) == 0 || access(path, F_OK) != 0;
    if (!ok)
        error_set(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = path},
                  "cannot remove this record of an earlier %s",
                  SETTING_AS("resume", "batch that could resume"));
    free(path);
    return ok;
}

static bool open_rejects(Batch *batch) {
    const BatchSettings *settings = batch->settings;
    RejectsMode mode = batch->output_waits ? REJECTS_WITH_OUTPUT : REJECTS_REPLACE;
    if (batch->checked.replaces_input || settings->resume)
        mode = REJECTS_ONLY_COPY;
    Error error;
    if ((mode == REJECTS_REPLACE && !remove_old_record(settings, &error)) ||
        !rejects_open(&batch->rejects, settings->rejects, mode, output_options(batch), &error))
        return delivery_fail(&batch->delivery, &error);
    batch->delivery.rejects = &batch->rejects;
    return true;
}

static bool close_rejects(Batch *batch, bool output_kept) {
    Rejects *rejects = batch->delivery.rejects;
    Error error;
    if (!rejects)
        return true;
    /* A stream with no documents has an output too, and so new rejects. */
    bool ok =
        !batch->settings->framing || !output_kept || rejects_add(rejects, &(Spool){0}, &error);
    ok = rejects_close(rejects, output_kept && ok, ok ? &error : &(Error){0}) && ok;
    return ok || delivery_fail(&batch->delivery, &error);
}

static bool open_side_files(Batch *batch) {
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        const char *path = batch->settings->side_files[i];
        Error error;
        if (!path)
            continue;
        if (!side_file_open(&batch->side_files[i], path, output_options(batch), &error))
            return delivery_fail(&batch->delivery, &error);
        batch->delivery.side_files[i] = &batch->side_files[i];
    }
    return true;
}

/* Returns whether the reader of a side file has gone. An old file stays if every document failed,
 * as their old outputs do. After too few hits only the misses are kept, since they say why. */
static bool close_side_files(Batch *batch, bool output_kept) {
    Delivery *delivery = &batch->delivery;
    bool pipe_closed = false;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        SideFile *file = delivery->side_files[i];
        if (!file)
            continue;
        bool is_wanted = batch->has_few_hits ? i == SIDE_MISSES : output_kept;
        bool keep =
            is_wanted && !delivery->broken && !batch->output.pipe_closed &&
            !(all_failed(&delivery->totals) && access(batch->settings->side_files[i], F_OK) == 0);
        if (!side_file_close(file, keep) && keep && !file->output.pipe_closed)
            delivery_fail(delivery, &file->output.error);
        pipe_closed |= file->output.pipe_closed;
    }
    return pipe_closed;
}

/* Returns whether the output was kept. The rejects are put in place before it is. */
static bool work_into_one_output(Batch *batch) {
    const char *path = batch->settings->output;
    Delivery *delivery = &batch->delivery;
    const BatchTotals *totals = &delivery->totals;
    Output *output = delivery->output = &batch->output;
    OutputOptions options = output_options(batch);
    options.compression = compression_of_name(path);
    options.threads = batch->settings->jobs;
    options.syncs = batch->checked.replaces_input;
    struct stat version;
    bool replaces = batch->checked.replaces_input && stat(path, &version) == 0;
    bool keep = output_open(output, path, options) && do_documents(batch);
    /* An input is not replaced by a stream that lacks some of its documents. */
    keep = keep && !delivery->broken && !totals->incomplete && !(replaces && totals->withheld);
    /* What is written directly cannot be taken back, so it is completed. */
    keep = keep && !(batch->has_few_hits && batch->output_waits);
    Error error;
    keep = output_finish(output, keep);
    if (keep && replaces && !delivery_check_unchanged(path, &version, &error))
        keep = delivery_fail(delivery, &error);
    keep = close_rejects(batch, keep) && keep;
    if (output->broken && !output->pipe_closed)
        delivery_fail(delivery, &output->error);
    if (!keep)
        atomic_file_discard(output->file);
    else if (output->file && !atomic_file_commit(output->file, &error))
        keep = delivery_fail(delivery, &error);
    return keep || !batch->output_waits;
}

static BatchStatus conclude(Batch *batch, bool output_kept, bool side_pipe_closed) {
    Delivery *delivery = &batch->delivery;
    pthread_mutex_lock(&delivery->mutex);
    count_in_stage(batch, output_kept || batch->has_few_hits);
    pthread_mutex_unlock(&delivery->mutex);
    if (batch->output.pipe_closed || side_pipe_closed)
        return BATCH_PIPE_CLOSED;
    bool failed = delivery->broken || delivery->totals.failed || batch->has_few_hits;
    return failed ? BATCH_FAILED : BATCH_DONE;
}

BatchStatus batch_run(Batch *batch) {
    const BatchSettings *settings = batch->settings;
    Delivery *delivery = &batch->delivery;
    if (settings->is_dry_run) {
        do_documents(batch);
        return conclude(batch, true, false);
    }
    if (settings->folder && !path_make_folder(settings->folder)) {
        Error error;
        error_set(&error, XMLENRICH_ERROR_OUTPUT, (Place){.file = settings->folder},
                  "cannot create this folder: %s", strerror(errno));
        delivery_fail(delivery, &error);
        return BATCH_FAILED;
    }
    if (!open_side_files(batch) || (settings->rejects && !open_rejects(batch))) {
        close_side_files(batch, false);
        return BATCH_REFUSED;
    }
    bool output_kept = true;
    if (has_one_output(settings)) {
        output_kept = work_into_one_output(batch);
    } else {
        do_documents(batch);
        close_rejects(batch, true);
    }
    return conclude(batch, output_kept, close_side_files(batch, output_kept));
}
