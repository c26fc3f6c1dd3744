#include "batch/delivery.h"

#include "api/stage.h"
#include "io/path.h"
#include "io/sized_pieces.h"

#include <time.h>

bool delivery_init(Delivery *delivery, const BatchSettings *settings, xmlenrich_stage *stage) {
    size_t lookup_count = stage->count;
    *delivery = (Delivery){.settings = settings,
                           .stage = stage,
                           .lookup_count = lookup_count,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .has_written = PTHREAD_COND_INITIALIZER,
                           .totals.keeps_names = settings->lists_documents,
                           .rated = calloc(lookup_count + 1, sizeof(Counts)),
                           .counts = calloc(lookup_count + 1, sizeof(Counts)),
                           .unwritten = calloc(lookup_count + 1, sizeof(Counts))};
    return delivery->rated && delivery->counts && delivery->unwritten;
}

void delivery_free(Delivery *delivery) {
    totals_free(&delivery->totals);
    key_reader_free(&delivery->key_reader);
    free(delivery->rated);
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

static bool add_line(Spool *lines, Slice record, Error *error) {
    return spool_add(lines, record, error) && spool_add(lines, SLICE("\n"), error);
}

bool delivery_hold_reject(const Delivery *delivery, Spool *held, Slice record, Error *error) {
    return delivery->settings->callbacks.reject ? sized_add(held, record, error)
                                                : add_line(held, record, error);
}

typedef struct {
    const Delivery *delivery;
    Spool lines; /* for the file */
    Error *error;
} RejectSender;

static bool send_reject(void *context, Slice record) {
    RejectSender *sender = context;
    const BatchCallbacks *callbacks = &sender->delivery->settings->callbacks;
    if (!callbacks->reject(callbacks->context, record.data, record.size))
        return FAIL(sender->error, XMLENRICH_ERROR_OUTPUT, NOWHERE,
                    "the callback for rejects failed");
    return !sender->delivery->rejects || add_line(&sender->lines, record, sender->error);
}

static bool send_rejects(const Delivery *delivery, const Spool *held, Error *error) {
    RejectSender sender = {delivery, .error = error};
    bool has_callback = delivery->settings->callbacks.reject != NULL;
    bool ok = (!has_callback || sized_play(held, (Sink){send_reject, &sender}, error)) &&
              (!delivery->rejects ||
               rejects_add(delivery->rejects, has_callback ? &sender.lines : held, error));
    spool_free(&sender.lines);
    return ok;
}

/* The rejects go first: once the file is renamed, they may be the only copy. Syncing them takes a
 * while, so the old file is looked at both before and after. */
static Outcome store_rejects(const Delivery *delivery, const Result *result, Error *error) {
    if (!is_unchanged(result->file, error))
        return OUTCOME_FAILED;
    if (!send_rejects(delivery, &result->rejects, error))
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

typedef struct {
    Stage *stage;
    Error *error;
} TrialAdder;

static bool add_trial(void *context, Slice packed) {
    const TrialAdder *adder = context;
    return stage_add_trials(adder->stage, packed) || FAIL_MEMORY(adder->error);
}

static bool add_trials(Delivery *delivery, const Spool *trials, Error *error) {
    return sized_play(trials, (Sink){add_trial, &(TrialAdder){delivery->stage, error}}, error) ||
           delivery_fail(delivery, error);
}

static bool send_keys(Delivery *delivery, const Result *result, Error *error) {
    const BatchCallbacks *callbacks = &delivery->settings->callbacks;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        if (!callbacks->keys[i])
            continue;
        key_reader_aim(&delivery->key_reader, callbacks->keys[i], callbacks->context, error);
        if (!spool_play(&result->side_lines[i], (Sink){key_reader_write, &delivery->key_reader},
                        error))
            return delivery_fail(delivery, error);
    }
    return true;
}

static bool record_as_done(Delivery *delivery, const Result *result, Error *error) {
    if (outcome_is_failure(result->outcome) || !result->file || !result->file->is_recorded)
        return true;
    return resume_add(delivery->record, result->file->entry, error) ||
           delivery_fail(delivery, error);
}

/* Takes over the result's file, and copies its rejects. */
static bool hold(Delivery *delivery, Result *result, Error *error) {
    if (result->outcome == OUTCOME_FAILED || result->outcome == OUTCOME_FATAL)
        return true;
    size_t rejects_size = outcome_is_done(result->outcome) ? spool_size(&result->rejects) : 0;
    if (!VECTOR_RESERVE(delivery->held, 1))
        return delivery_fail_for_memory(delivery);
    if (rejects_size &&
        !spool_add_part(&delivery->held_rejects, spool_whole(&result->rejects), error))
        return delivery_fail(delivery, error);
    delivery->held.items[delivery->held.count++] =
        (HeldDocument){result->name, result->outcome, result->file, rejects_size};
    result->file = NULL;
    return true;
}

/* Does for a held document what delivery_commit left undone. False if no other may follow. */
static bool release(Delivery *delivery, Result *result, SpoolPart rejects) {
    Error error;
    Outcome held_as = result->outcome;
    if (rejects.size && !spool_add_part(&result->rejects, rejects, &error))
        result->outcome = OUTCOME_FATAL;
    if (outcome_is_done(result->outcome))
        result->outcome = store_rejects(delivery, result, &error);
    pthread_mutex_lock(&delivery->mutex);
    if (result->outcome == held_as)
        result->outcome = rename_output(result, &error);
    bool failed = result->outcome != held_as;
    bool counted = !failed || totals_add_late_failure(&delivery->totals, result, &error);
    pthread_mutex_unlock(&delivery->mutex);
    if (!failed)
        return record_as_done(delivery, result, &error);
    delivery_report(delivery, &error);
    return (counted || delivery_fail_for_memory(delivery)) && result->outcome != OUTCOME_FATAL &&
           !delivery->settings->fail_fast;
}

void delivery_release(Delivery *delivery, bool keep) {
    SpoolPart rejects = spool_whole(&delivery->held_rejects);
    FOR_EACH (held, delivery->held) {
        Result result = {.name = held->name, .outcome = held->outcome, .file = held->file};
        if (!keep) {
            pthread_mutex_lock(&delivery->mutex);
            totals_forget_copy(&delivery->totals, &result);
            pthread_mutex_unlock(&delivery->mutex);
        }
        keep = keep && release(delivery, &result, part_head(rejects, held->rejects_size));
        rejects = part_from(rejects, held->rejects_size);
        result_release(&result);
    }
    free(delivery->held.items);
    spool_free(&delivery->held_rejects);
}

bool delivery_commit(Delivery *delivery, Result *result, const Counts *counts, Error *reason) {
    if (outcome_is_done(result->outcome) && !delivery->holds) {
        result->outcome = store_rejects(delivery, result, reason);
        if (outcome_is_failure(result->outcome))
            delivery_report(delivery, reason);
    }
    Outcome before_renaming = result->outcome;
    pthread_mutex_lock(&delivery->mutex);
    if (result->outcome != OUTCOME_FAILED && result->outcome != OUTCOME_FATAL && !delivery->holds)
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
    for (size_t i = 0; outcome_is_done(result->outcome) && i < delivery->lookup_count; i++)
        counts_add(&delivery->rated[i], &counts[i]);
    if (!failed &&
        (!write_side_lines(delivery, result, reason) || !send_keys(delivery, result, reason) ||
         !add_trials(delivery, &result->side_lines[SIDE_TRIALS], reason)))
        return false;
    return delivery->holds ? hold(delivery, result, reason)
                           : record_as_done(delivery, result, reason);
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
