#include "worker.h"

#include "document.h"
#include "message.h"
#include "quit.h"

#include <stdlib.h>

/* A batch should be worth the locks and the write that it costs, and no larger. With a file for
 * each document it is kept small, since SIGKILL would leave its temporary files behind. */
enum { BATCH_BYTES = 256 << 10, MOST_FILES = 96, MOST_DRAFTS = 8 };

static size_t least(size_t one, size_t other) {
    return one < other ? one : other;
}

/* Sizes are not known before files are read, so the last batch stands for the next. */
static void adapt(Worker *worker, size_t files, size_t bytes) {
    size_t most = least(2 * files, worker->crew->plan->output ? MOST_FILES : MOST_DRAFTS);
    worker->appetite = least(most, files * BATCH_BYTES / (bytes + 1) + 1);
}

/* These two do one batch, and return false if there was nothing left for it. */

static bool work_on_files(Worker *worker) {
    Crew *crew = worker->crew;
    pthread_mutex_lock(&crew->taking);
    worker->batch = relay_take(&crew->relay);
    size_t first = crew->next, left = listing_count(crew->listing) - first;
    size_t count = least(worker->appetite, (left + crew->threads - 1) / crew->threads);
    crew->next += count;
    pthread_mutex_unlock(&crew->taking);

    size_t bytes = 0;
    for (size_t i = 0; i < count && batch_is_live(worker->batch); i++)
        bytes += document_do_file(worker, listing_entry(crew->listing, first + i));
    adapt(worker, count, bytes);
    batch_close(worker->batch);
    return count > 0;
}

/* While one thread waits for input, the others finish and deliver all that came before it. */
static bool work_on_stream(Worker *worker) {
    Crew *crew = worker->crew;
    pthread_mutex_lock(&crew->taking);
    worker->batch = relay_take(&crew->relay);
    bool any = !crew->relay.stopped && stream_next(&crew->stream, &worker->parcel);
    pthread_mutex_unlock(&crew->taking);

    if (any)
        document_do_parcel(worker, &worker->parcel);
    batch_close(worker->batch);
    return any;
}

static void *work(void *context) {
    Worker *worker = context;
    Crew *crew = worker->crew;
    for (bool more = true; more && !crew->relay.stopped;)
        more = crew->plan->framing ? work_on_stream(worker) : work_on_files(worker);
    return NULL;
}

static bool worker_init(Worker *worker, Crew *crew) {
    *worker = (Worker){.crew = crew, .input = input_new(crew->relay.stop_event), .appetite = 1};
    xmlenrich_error error;
    worker->run = xmlenrich_run_new(crew->stage, document_write, worker, &error);
    if (!worker->run)
        say_error(&error);
    else if (crew->rejects)
        xmlenrich_run_on_reject(worker->run, document_reject, worker);
    return worker->run != NULL;
}

static void worker_free(Worker *worker) {
    xmlenrich_run_free(worker->run);
    input_free(worker->input);
    draft_free(&worker->draft);
    array_free(&worker->parcel.text);
    array_free(&worker->parcel.cuts);
}

/* If the system allows fewer threads than were asked for, those do all the work. */
static void work_together(Worker *workers, size_t count) {
    size_t started = 1;
    while (started < count &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

bool crew_work(Crew *crew, Output *output, Summary *summary) {
    const Plan *plan = crew->plan;
    size_t files = listing_count(crew->listing);
    crew->threads = plan->framing ? plan->jobs : least(plan->jobs, files ? files : 1);
    pthread_mutex_init(&crew->taking, NULL);
    relay_init(&crew->relay, crew->threads, output, summary, plan->fail_fast);
    crew->relay.rejects = crew->rejects;
    stream_init(&crew->stream, plan, crew->listing, crew->relay.stop_event);
    Worker *workers = allocated(calloc(crew->threads, sizeof *workers));
    size_t count = 0;
    bool ok = true;
    while (ok && count < crew->threads)
        ok = worker_init(&workers[count++], crew);
    if (ok)
        work_together(workers, count);
    for (size_t i = 0; i < count; i++) {
        summary->skipped += workers[i].skipped;
        worker_free(&workers[i]);
    }
    free(workers);
    stream_free(&crew->stream);
    relay_free(&crew->relay);
    return ok;
}
