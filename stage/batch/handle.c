/* The public calls for batches. A handle keeps the settings, and makes a Batch for each run. */
#include "api/stage.h"
#include "base/clock.h"
#include "batch/batch.h"
#include "batch/report_json.h"
#include "io/path.h"

#include <errno.h>

typedef struct xmlenrich_batch {
    Stage *stage;
    BatchSettings settings;
    Arena strings; /* of the settings */
    BatchStop stop;

    xmlenrich_failure_fn *on_failure;
    xmlenrich_key_fn *on_hit, *on_miss;
    xmlenrich_write_fn *on_reject;
    xmlenrich_advance_fn *on_progress;
    void *failure_context, *key_context, *reject_context, *progress_context;

    /* Of the last run. */
    BatchTotals totals;
    double seconds;

    pthread_mutex_t mutex; /* held during a callback; guards the fields below */
    size_t documents, bytes;
    Error failure; /* the first; XMLENRICH_OK if there is none */
} BatchHandle;

/* ---- Settings ---- */

xmlenrich_batch *xmlenrich_batch_new(xmlenrich_stage *stage, xmlenrich_error *error) {
    BatchHandle *handle = calloc(1, sizeof *handle);
    if (!handle) {
        if (error)
            FAIL_MEMORY(error);
        return NULL;
    }
    handle->stage = stage;
    handle->settings = (BatchSettings){.jobs = stage->threads,
                                       .lists_documents = true,
                                       .is_dry_run = stage->is_trial,
                                       .stop = &handle->stop};
    handle->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stop_init(&handle->stop);
    return handle;
}

void xmlenrich_batch_free(xmlenrich_batch *batch) {
    if (!batch)
        return;
    totals_free(&batch->totals);
    batch_settings_free(&batch->settings);
    arena_free(&batch->strings);
    stop_free(&batch->stop);
    pthread_mutex_destroy(&batch->mutex);
    free(batch);
}

static bool set(BatchHandle *handle, const char *setting, const char *value, Error *error) {
    if (!*value && batch_settings_has(setting))
        return FAIL_CONFIG(error, NOWHERE, "the setting \"%s\" needs a value", setting);
    const char *copy = arena_copy(&handle->strings, slice_of(value));
    return copy ? batch_settings_set(&handle->settings, setting, copy, error) : FAIL_MEMORY(error);
}

bool xmlenrich_batch_set(xmlenrich_batch *batch, const char *setting, const char *value,
                         xmlenrich_error *error) {
    Error failure;
    return set(batch, setting, value, &failure) || error_export(error, &failure);
}

void xmlenrich_batch_on_failure(xmlenrich_batch *batch, xmlenrich_failure_fn *callback,
                                void *context) {
    batch->on_failure = callback;
    batch->failure_context = context;
}

void xmlenrich_batch_on_keys(xmlenrich_batch *batch, xmlenrich_key_fn *on_hit,
                             xmlenrich_key_fn *on_miss, void *context) {
    batch->on_hit = on_hit;
    batch->on_miss = on_miss;
    batch->key_context = context;
}

void xmlenrich_batch_on_reject(xmlenrich_batch *batch, xmlenrich_write_fn *write, void *context) {
    batch->on_reject = write;
    batch->reject_context = context;
}

void xmlenrich_batch_on_progress(xmlenrich_batch *batch, xmlenrich_advance_fn *callback,
                                 void *context) {
    batch->on_progress = callback;
    batch->progress_context = context;
}

/* ---- Calling back, one thread at a time ---- */

static void send_message(void *context, const Error *message) {
    BatchHandle *handle = context;
    const Warnings *warnings = &handle->stage->warnings;
    if (message->code == XMLENRICH_OK) {
        if (warnings->callback)
            warnings->callback(warnings->context, message);
        return;
    }
    bool is_cancelling = message->code == XMLENRICH_ERROR_CANCELLED;
    pthread_mutex_lock(&handle->mutex);
    if (handle->failure.code == XMLENRICH_OK || is_cancelling)
        handle->failure = *message;
    if (handle->on_failure && !is_cancelling)
        handle->on_failure(handle->failure_context, message);
    pthread_mutex_unlock(&handle->mutex);
}

static void send_progress(void *context, size_t documents, size_t bytes) {
    BatchHandle *handle = context;
    if (!handle->on_progress)
        return;
    pthread_mutex_lock(&handle->mutex);
    handle->documents += documents;
    handle->bytes += bytes;
    handle->on_progress(handle->progress_context, handle->documents, handle->bytes);
    pthread_mutex_unlock(&handle->mutex);
}

static bool send_key(void *context, const xmlenrich_key *key) {
    BatchHandle *handle = context;
    pthread_mutex_lock(&handle->mutex);
    bool ok = (key->is_hit ? handle->on_hit : handle->on_miss)(handle->key_context, key);
    pthread_mutex_unlock(&handle->mutex);
    return ok;
}

static bool send_reject(void *context, const char *bytes, size_t size) {
    BatchHandle *handle = context;
    pthread_mutex_lock(&handle->mutex);
    bool ok = handle->on_reject(handle->reject_context, bytes, size);
    pthread_mutex_unlock(&handle->mutex);
    return ok;
}

/* ---- Running ---- */

static BatchSettings settings_for_run(BatchHandle *handle) {
    BatchSettings settings = handle->settings;
    settings.callbacks = (BatchCallbacks){.message = send_message,
                                          .progress = send_progress,
                                          .keys[SIDE_HITS] = handle->on_hit ? send_key : NULL,
                                          .keys[SIDE_MISSES] = handle->on_miss ? send_key : NULL,
                                          .reject = handle->on_reject ? send_reject : NULL,
                                          .context = handle};
    if (settings.is_dry_run && !settings.output && !settings.folder && !settings.in_place)
        settings.output = "-";
    settings.copies_rest &= !settings.is_dry_run;
    return settings;
}

static bool run_settings(BatchHandle *handle, const BatchSettings *settings) {
    Batch batch;
    bool ok = batch_init(&batch, handle->stage, settings, &handle->failure) &&
              batch_run(&batch) == BATCH_DONE;
    handle->totals = batch.delivery.totals;
    batch.delivery.totals = (BatchTotals){0};
    /* A Batch does not report a closed pipe, at which the command ends in silence. */
    if (!ok && handle->failure.code == XMLENRICH_OK) {
        Error error;
        error_set(&error, XMLENRICH_ERROR_OUTPUT, NOWHERE, "cannot write: %s", strerror(EPIPE));
        send_message(handle, &error);
    }
    batch_free(&batch);
    return ok;
}

bool xmlenrich_batch_run(xmlenrich_batch *batch, xmlenrich_error *error) {
    double started = clock_seconds();
    totals_free(&batch->totals);
    batch->totals = (BatchTotals){0};
    batch->documents = batch->bytes = 0;
    batch->failure.code = XMLENRICH_OK;
    BatchSettings settings = settings_for_run(batch);
    /* This thread may be in a callback of another batch. */
    Buffer *outer_messages = ordered_output_divert_messages(NULL);
    bool ok = batch_settings_check(&settings, batch->stage->input_encoding, &batch->failure) &&
              run_settings(batch, &settings);
    ordered_output_divert_messages(outer_messages);
    stop_clear(&batch->stop);
    batch->seconds = clock_seconds() - started;
    return ok || error_export(error, &batch->failure);
}

void xmlenrich_batch_cancel(xmlenrich_batch *batch) {
    int cause = errno;
    stop_request(&batch->stop, STOP_CANCELLED);
    errno = cause;
}

char *xmlenrich_batch_report(xmlenrich_batch *batch, xmlenrich_error *error) {
    Error failure;
    Summary summary = {&batch->totals, report_read_statistics(batch->stage, &failure),
                       batch->seconds};
    Buffer text = {0};
    bool ok = summary.statistics && ((report_write_json(&summary, &text) && *buffer_text(&text)) ||
                                     FAIL_MEMORY(&failure));
    json_decref(summary.statistics);
    if (ok)
        return text.data;
    buffer_free(&text);
    error_export(error, &failure);
    return NULL;
}

bool xmlenrich_enrich_file(xmlenrich_stage *stage, const char *input, const char *output,
                           xmlenrich_error *error) {
    struct stat status;
    bool is_folder =
        !path_is_standard(input) && stat(input, &status) == 0 && S_ISDIR(status.st_mode);
    xmlenrich_batch *batch = xmlenrich_batch_new(stage, error);
    bool ok = batch && xmlenrich_batch_set(batch, "list", "false", error) &&
              xmlenrich_batch_set(batch, "input", input, error) &&
              xmlenrich_batch_set(batch, is_folder ? "output-dir" : "output", output, error) &&
              xmlenrich_batch_run(batch, error);
    xmlenrich_batch_free(batch);
    return ok;
}
