#include "document.h"

#include "message.h"
#include "path.h"
#include "resume.h"
#include "walk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool document_write(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    const Plan *plan = worker->crew->plan;
    if (!plan->output)
        return draft_write(&worker->draft, bytes, size);
    if (!plan->framing)
        return batch_write(worker->batch, bytes, size);
    /* Held back, because it is withdrawn if the document fails. */
    array_add(&worker->batch->output, bytes, size);
    return true;
}

bool document_reject(void *context, const char *bytes, size_t size) {
    Spool *rejects = &((Worker *)context)->rejects;
    return spool_add(rejects, bytes, size) && spool_add(rejects, "\n", 1);
}

static void hand_in(Worker *worker, Result result) {
    result.rejects = worker->rejects;
    worker->rejects = (Spool){0};
    batch_add(worker->batch, result);
}

/* Finishing repeats the error of a feed that failed. An output has said its own. */
static Verdict finish(Worker *worker) {
    xmlenrich_error error;
    if (xmlenrich_finish(worker->run, &error))
        return xmlenrich_outcome(worker->run) & XMLENRICH_HAD_TARGET ? RESULT_DONE
                                                                     : RESULT_NO_TARGET;
    if (error.code != XMLENRICH_ERROR_OUTPUT)
        say_error(&error);
    return error.code == XMLENRICH_ERROR_MISS ? RESULT_FATAL : RESULT_FAILED;
}

static Verdict fail_to_read(const char *name, const char *problem) {
    say(name, "cannot read: %s", problem);
    return RESULT_FAILED;
}

/* ---- Files ---- */

static Verdict pump(Worker *worker, Result *result) {
    Input *input = worker->input;
    xmlenrich_begin(worker->run, result->name);
    while (input_next_for(input, worker->run)) {
        if (!batch_is_live(worker->batch))
            return RESULT_FAILED;
        if (worker->draft.in_place)
            worker->draft.gzip = input->gzip;
        result->bytes += input->size;
        if (!xmlenrich_feed(worker->run, input->bytes, input->size, NULL))
            break;
        /* The next piece may be long in coming. */
        if (input->standard)
            batch_flush(worker->batch);
    }
    return input->problem ? RESULT_FAILED : finish(worker);
}

/* For an INPUT that was presumed to be a file. */
static size_t do_folder(Worker *worker, const char *path) {
    Listing listing = {.arguments = worker->crew->listing->arguments};
    walk_folder(&listing, path);
    size_t bytes = 0;
    for (size_t i = 0; i < listing_count(&listing) && batch_is_live(worker->batch); i++)
        bytes += document_do_file(worker, listing_entry(&listing, i));
    batch_flush(worker->batch); /* while the names are still there */
    worker->skipped += listing.skipped;
    listing_free(&listing);
    return bytes;
}

static void finish_draft(Worker *worker, Result *result) {
    bool wanted = !result_failed(result) &&
                  (!worker->draft.in_place || xmlenrich_outcome(worker->run) & XMLENRICH_CHANGED);
    if (!draft_finish(&worker->draft, wanted, &result->temporary) && wanted)
        result->verdict = RESULT_FAILED;
}

static size_t enrich_file(Worker *worker, const char *path, const char *destination) {
    const Plan *plan = worker->crew->plan;
    Input *input = worker->input;
    if (!plan->output) {
        worker->draft.path = destination;
        worker->draft.in_place = plan->in_place;
        worker->draft.gzip = path_ends_with(destination, ".gz");
    }
    Result result = {.name = input_name(path)};
    input_open(input, path, false);
    result.verdict = pump(worker, &result);
    input_close(input);
    if (input->cause == EISDIR && !input->standard && plan->output)
        return do_folder(worker, path);
    if (input->problem)
        fail_to_read(result.name, input->problem);
    if (!plan->output)
        finish_draft(worker, &result);
    hand_in(worker, result);
    return result.bytes;
}

static void warn_if_redoing(Crew *crew, const char *destination) {
    if (crew->plan->resume && crew->rejects && crew->rejects->had_records &&
        !crew->listing->arguments->value[OPTION_QUIET] && access(destination, F_OK) == 0 &&
        !atomic_exchange(&crew->warned_of_redoing, true))
        say(crew->rejects->path, "warning: some documents are being done again, and their earlier "
                                 "rejects stay in this file");
}

size_t document_do_file(Worker *worker, const Entry *entry) {
    const Plan *plan = worker->crew->plan;
    const char *path = entry->path;
    if (entry->cause) {
        Verdict verdict = fail_to_read(path, strerror(entry->cause));
        batch_add(worker->batch, (Result){.name = path, .verdict = verdict});
        return 0;
    }
    char *mirrored = plan->folder ? path_join(plan->folder, path + entry->below) : NULL;
    const char *destination = mirrored ? mirrored : plan->output ? plan->output : path;
    size_t bytes = 0;
    if (plan->resume && resume_is_current(path, destination, worker->crew->last_change)) {
        batch_add(worker->batch, (Result){.name = path, .verdict = RESULT_CURRENT});
    } else {
        warn_if_redoing(worker->crew, destination);
        bytes = enrich_file(worker, path, destination);
    }
    free(mirrored);
    return bytes;
}

/* ---- Streams ---- */

static Verdict enrich_cut(Worker *worker, const char *name, const char *text, Cut cut) {
    if (cut.kind == CUT_OVERSIZE) {
        say(name, "the document is past the hold limit of %zu bytes; --limit hold=N raises it",
            worker->crew->plan->hold);
        return RESULT_FAILED;
    }
    xmlenrich_begin(worker->run, name);
    xmlenrich_feed(worker->run, text, cut.size, NULL);
    return finish(worker);
}

static void do_cut(Worker *worker, Result result, const char *text, Cut cut) {
    Batch *batch = worker->batch;
    size_t start = batch->output.size;
    char room[RESULT_NAME_SIZE];
    result.verdict = enrich_cut(worker, result_name(&result, room), text, cut);
    if (result_failed(&result)) {
        const Plan *plan = worker->crew->plan;
        bool stops =
            result.verdict == RESULT_FATAL || plan->fail_fast || plan->framing == FRAMING_CONCAT;
        result.verdict = stops ? RESULT_FATAL : RESULT_RETURNED;
        batch->output.size = start;
    }
    hand_in(worker, result);
    if (result.verdict == RESULT_RETURNED)
        batch_write(batch, text, cut.size);
}

void document_do_parcel(Worker *worker, const Parcel *parcel) {
    Batch *batch = worker->batch;
    const char *text = parcel->text.data;
    const Cut *cuts = parcel->cuts.data;
    Result result = {.name = parcel->name, .number = parcel->before};
    for (size_t i = 0; i < ARRAY_COUNT(parcel->cuts, Cut) && batch_is_live(batch); i++) {
        if (cuts[i].kind == CUT_COPY) {
            batch_write(batch, text, cuts[i].size);
        } else {
            result.number++;
            result.bytes = cuts[i].size;
            do_cut(worker, result, text, cuts[i]);
        }
        text += cuts[i].size;
    }
    if (parcel->problem && batch_is_live(batch))
        batch_add(batch, (Result){.name = parcel->name,
                                  .verdict = fail_to_read(parcel->name, parcel->problem)});
}
