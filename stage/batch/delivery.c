#include "batch/delivery.h"

#include "io/path.h"

#include <time.h>

bool delivery_init(Delivery *delivery, const BatchSettings *settings, size_t lookup_count) {
    *delivery = (Delivery){.settings = settings,
                           .lookup_count = lookup_count,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .has_written = PTHREAD_COND_INITIALIZER,
                           .totals.keeps_names = settings->report != NULL,
                           .counts = calloc(lookup_count + 1, sizeof(Counts)),
                           .unwritten = calloc(lookup_count + 1, sizeof(Counts))};
    return delivery->counts && delivery->unwritten;
}

void delivery_free(Delivery *delivery) {
    totals_free(&delivery->totals);
    free(delivery->counts);
    free(delivery->unwritten);
}

void delivery_report(const Delivery *delivery, const Error *message) {
    const BatchCallbacks *callbacks = &delivery->settings->callbacks;
    callbacks->message(callbacks->context, message);
}

bool delivery_fail(Delivery *delivery, const Error *error) {
    delivery->broken = true;
    delivery_report(delivery, error);
    return false;
}

bool delivery_fail_for_memory(Delivery *delivery) {
    Error error;
    FAIL_MEMORY(&error);
    return delivery_fail(delivery, &error);
}

bool delivery_check_unchanged(const char *path, const struct stat *version, Error *error) {
    struct stat now;
    if (stat(path, &now) == 0 && is_same_version(version, &now))
        return true;
    return FAIL(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = path},
                "this file changed while it was being enriched, so it is not replaced");
}

static bool is_unchanged(const PendingFile *file, Error *error) {
    return !file || !file->replaced ||
           delivery_check_unchanged(file->replaced, &file->version, error);
}

/* The rejects go first: once the file is renamed, they may be the only copy. Syncing them takes a
 * while, so the old file is looked at both before and after. */
static Outcome store_rejects(const Delivery *delivery, const Result *result, Error *error) {
    if (!is_unchanged(result->file, error))
        return OUTCOME_FAILED;
    if (delivery->rejects && !rejects_add(delivery->rejects, &result->rejects, error))
        return OUTCOME_FATAL;
    if (spool_size(&result->rejects) && !is_unchanged(result->file, error))
        return OUTCOME_FAILED;
    return result->outcome;
}

static Outcome rename_output(Result *result, Error *error) {
    AtomicFile *written = result->file ? result->file->written : NULL;
    if (!written)
        return result->outcome;
    result->file->written = NULL;
    return atomic_file_commit(written, error) ? result->outcome : OUTCOME_FAILED;
}

static bool write_side_lines(Delivery *delivery, const Result *result, Error *error) {
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        SideFile *file = delivery->side_files[i];
        if (!file || side_file_add(file, &result->side_lines[i], error))
            continue;
        if (!file->output.pipe_closed)
            delivery_report(delivery, error);
        delivery->broken = true;
        return false;
    }
    return true;
}

bool delivery_commit(Delivery *delivery, Result *result, const Counts *counts, Error *reason) {
    if (outcome_is_done(result->outcome)) {
        result->outcome = store_rejects(delivery, result, reason);
        if (outcome_is_failure(result->outcome))
            delivery_report(delivery, reason);
    }
    Outcome before_renaming = result->outcome;
    pthread_mutex_lock(&delivery->mutex);
    if (result->outcome != OUTCOME_FAILED && result->outcome != OUTCOME_FATAL)
        result->outcome = rename_output(result, reason);
    delivery->awaits_write = delivery->output != NULL;
    Counts *sums = delivery->output ? delivery->unwritten : delivery->counts;
    for (size_t i = 0; outcome_is_done(result->outcome) && i < delivery->lookup_count; i++)
        counts_add(&sums[i], &counts[i]);
    bool counted = totals_add(&delivery->totals, result, reason);
    pthread_mutex_unlock(&delivery->mutex);
    bool failed = outcome_is_failure(result->outcome);
    if (result->outcome != before_renaming)
        delivery_report(delivery, reason);
    if (!counted)
        return delivery_fail_for_memory(delivery);
    if (!failed && !write_side_lines(delivery, result, reason))
        return false;
    if (failed || !result->file || !result->file->is_recorded)
        return true;
    return resume_add(delivery->record, result->file->entry, reason) ||
           delivery_fail(delivery, reason);
}

bool delivery_write(Delivery *delivery, Slice first, Slice second) {
    Output *output = delivery->output;
    if (!output)
        return true;
    bool written = (first.size == 0 || output_write(output, first)) &&
                   (second.size == 0 || output_write(output, second));
    pthread_mutex_lock(&delivery->mutex);
    for (size_t i = 0; i < delivery->lookup_count; i++) {
        if (written)
            counts_add(&delivery->counts[i], &delivery->unwritten[i]);
        delivery->unwritten[i] = (Counts){0};
    }
    delivery->awaits_write = false;
    pthread_cond_broadcast(&delivery->has_written);
    while (delivery->is_halted)
        pthread_cond_wait(&delivery->has_written, &delivery->mutex);
    pthread_mutex_unlock(&delivery->mutex);
    return written;
}

void delivery_halt(Delivery *delivery) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    pthread_mutex_lock(&delivery->mutex);
    delivery->is_halted = true;
    for (int status = 0; delivery->awaits_write && status == 0;)
        status = pthread_cond_timedwait(&delivery->has_written, &delivery->mutex, &deadline);
}
