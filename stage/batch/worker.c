#include "batch/worker.h"

#include "api/run.h"
#include "batch/base_url.h"
#include "io/path.h"
#include "io/sized_pieces.h"

#include <malloc.h>

/* The trees of documents whose turn has not come share this part of the tree limit. */
enum { WAITING_TREES_DIVISOR = 8 };

bool worker_write(Worker *worker, Slice bytes) {
    if (worker->discards)
        return true;
    if (!worker_delivery(worker)->output)
        return output_file_write(&worker->file, bytes) ||
               error_export(&worker->error, &worker->file.output.error);
    if (!worker->pool->settings->framing)
        return block_write(worker->block, bytes) ||
               FAIL(&worker->error, XMLENRICH_ERROR_OUTPUT, NOWHERE,
                    "the output could not be written");
    /* Held back, because it is withdrawn if the document fails. */
    buffer_add(&worker->block->output, bytes);
    return true;
}

/* The run's callback for output. Like write_reject, it has the Worker as its context. */
static bool write_output(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    bool ok = worker->captured ? spool_add(worker->captured, (Slice){bytes, size}, &worker->error)
                               : worker_write(worker, (Slice){bytes, size});
    worker->callback_failed = !ok;
    return ok;
}

static bool write_reject(void *context, const char *bytes, size_t size) {
    Worker *worker = context;
    worker->callback_failed = !delivery_hold_reject(worker_delivery(worker), &worker->rejects,
                                                    (Slice){bytes, size}, &worker->error);
    return !worker->callback_failed;
}

static bool discard_reject(void *context, const char *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return true;
}

static bool write_miss(void *context, Slice line) {
    Worker *worker = context;
    return spool_add(&worker->side_lines[SIDE_MISSES], line, worker->run->document.error);
}

static bool write_hit(void *context, Slice line) {
    Worker *worker = context;
    return spool_add(&worker->side_lines[SIDE_HITS], line, worker->run->document.error);
}

/* Only the earliest unfinished document has its turn, so there is one large tree at a time. */
static void await_turn(void *context) {
    Worker *worker = context;
    if (worker->has_large_tree)
        return;
    worker->has_large_tree = true;
    if (worker->task)
        worker->await_item_turn(worker->pool->items, worker->task);
    else
        block_await_turn(worker->block);
}

void worker_release_tree(Worker *worker) {
    if (!worker->has_large_tree)
        return;
    worker->has_large_tree = false;
    run_release_memory(worker->run);
#ifdef __GLIBC__
    /* glibc would keep what was freed for this thread alone. */
    malloc_trim(0);
#endif
}

bool worker_init(Worker *worker, WorkerPool *pool) {
    *worker = (Worker){.pool = pool,
                       .run = xmlenrich_run_new(pool->work->stage, write_output, worker, NULL),
                       .input = input_new(pool->settings->stop->event),
                       .batch_size = 1,
                       .discards = pool->settings->is_dry_run};
    if (!worker->run || !worker->input)
        return false;
    worker->run->defers_counts = true;
    worker->run->threads = 1;
    Document *document = &worker->run->document;
    document->tree_allowance /= WAITING_TREES_DIVISOR * pool->settings->jobs;
    document->await_turn = await_turn;
    document->turn_context = worker;
    const Delivery *delivery = pool->work->delivery;
    if (delivery->rejects || pool->settings->callbacks.reject)
        xmlenrich_run_on_reject(worker->run, write_reject, worker);
    else if (pool->settings->is_dry_run)
        xmlenrich_run_on_reject(worker->run, discard_reject, NULL);
    if (batch_wants_lines(pool->settings, SIDE_MISSES))
        document->misses = (Sink){write_miss, worker};
    if (batch_wants_lines(pool->settings, SIDE_HITS))
        document->hits = (Sink){write_hit, worker};
    if (!delivery->record)
        return true;
    worker->input->hasher = worker->input_hasher = hasher_new();
    worker->output_hasher = hasher_new();
    return worker->input_hasher && worker->output_hasher;
}

void worker_free(Worker *worker) {
    xmlenrich_run_free(worker->run);
    input_free(worker->input);
    output_file_free(&worker->file);
    hasher_free(worker->input_hasher);
    hasher_free(worker->output_hasher);
    document_block_free(&worker->documents);
    buffer_free(&worker->url);
}

static const char *url_of(Worker *worker, const DocumentFacts *facts) {
    const char *base = worker->pool->settings->base_url;
    if (facts->url || !base)
        return facts->url;
    if (!facts->below_base)
        return base;
    buffer_clear(&worker->url);
    base_url_join(&worker->url, base, facts->below_base);
    const char *url = buffer_text(&worker->url);
    if (worker->url.failed) {
        FAIL_MEMORY(&worker->error);
        worker->callback_failed = true;
        worker->run->state = RUN_FAILED;
    }
    return url;
}

void worker_begin(Worker *worker, const DocumentFacts *facts) {
    worker->callback_failed = false;
    xmlenrich_begin(worker->run, facts->name);
    /* A run takes a document's name for its path, but cuts a long name short. */
    if (facts->path != facts->name || strlen(facts->path) >= sizeof worker->run->name)
        xmlenrich_describe(worker->run, "path", facts->path, NULL);
    const char *url = url_of(worker, facts);
    if (url)
        xmlenrich_describe(worker->run, "url", url, NULL);
    if (facts->content_type)
        xmlenrich_describe(worker->run, "content-type", facts->content_type, NULL);
}

void worker_begin_input(Worker *worker, const char *name, const InputEntry *entry) {
    bool is_standard = path_is_standard(entry->path);
    worker_begin(worker,
                 &(DocumentFacts){.name = name,
                                  .path = is_standard ? "" : entry->path,
                                  .below_base = is_standard ? NULL : entry->path + entry->below});
}

/* They are kept with their size, since a container's result has the Trials of many documents. */
static bool keep_trials(Worker *worker, Error *error) {
    return sized_add(&worker->side_lines[SIDE_TRIALS], buffer_slice(&worker->run->packed_trials),
                     error);
}

/* xmlenrich_finish repeats the error of a feed that failed, but a callback's error is more exact.
 */
Outcome worker_finish(Worker *worker) {
    Error error;
    if (xmlenrich_finish(worker->run, &error) &&
        (!worker->run->trials || keep_trials(worker, &error)))
        return xmlenrich_outcome(worker->run) & XMLENRICH_HAD_TARGET ? OUTCOME_DONE
                                                                     : OUTCOME_NO_TARGET;
    if (!worker->callback_failed)
        worker->error = error;
    return worker->error.code == XMLENRICH_ERROR_MISS ? OUTCOME_FATAL : OUTCOME_FAILED;
}

void worker_hand_over(Worker *worker, Result *result) {
    result->rejects = spool_take(&worker->rejects);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        result->side_lines[i] = spool_take(&worker->side_lines[i]);
}

void worker_add_result(Worker *worker, Result result) {
    worker_hand_over(worker, &result);
    block_add(worker->block, result, worker->run, &worker->error);
    worker_release_tree(worker);
}

Outcome worker_fail_to_read(Worker *worker, const char *name, const char *problem) {
    error_set(&worker->error, XMLENRICH_ERROR_DOCUMENT, (Place){.file = name}, "cannot read: %s",
              problem);
    return OUTCOME_FAILED;
}
