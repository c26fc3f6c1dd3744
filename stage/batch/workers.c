#include "batch/workers.h"

#include "api/run.h"
#include "batch/document.h"

/* A block should be worth the locks and the write that it costs, and no larger. With a file for
 * each document it is kept small, since SIGKILL would leave its temporary files behind. */
enum { BLOCK_BYTES = 256 << 10, MAX_FILES = 96, MAX_OUTPUT_FILES = 8 };

/* Sizes are not known before files are read, so the last block stands for the next. */
static void adapt(Worker *worker, size_t files, size_t bytes) {
    size_t most =
        smaller(2 * files, worker->pool->work->delivery->output ? MAX_FILES : MAX_OUTPUT_FILES);
    worker->batch_size = smaller(most, files * BLOCK_BYTES / (bytes + 1) + 1);
}

/* These two do one block, and return false if there was nothing left for it. */

static bool work_on_files(Worker *worker) {
    WorkerPool *pool = worker->pool;
    const InputList *inputs = pool->work->inputs;
    pthread_mutex_lock(&pool->taking);
    worker->block = ordered_output_take(&pool->order);
    size_t first = pool->next, left = inputs->entries.count - first;
    size_t count = smaller(worker->batch_size, (left + pool->threads - 1) / pool->threads);
    pool->next += count;
    pthread_mutex_unlock(&pool->taking);

    size_t bytes = 0;
    for (size_t i = 0; i < count && block_is_live(worker->block); i++)
        bytes += document_do_file(worker, &inputs->entries.items[first + i]);
    adapt(worker, count, bytes);
    block_close(worker->block);
    return count > 0;
}

/* While one thread waits for input, the others finish and deliver all that came before it. */
static bool work_on_stream(Worker *worker) {
    WorkerPool *pool = worker->pool;
    pthread_mutex_lock(&pool->taking);
    worker->block = ordered_output_take(&pool->order);
    bool any = !pool->order.stopped && stream_next(&pool->stream, &worker->documents);
    pthread_mutex_unlock(&pool->taking);

    if (any)
        document_do_block(worker, &worker->documents);
    block_close(worker->block);
    return any;
}

static void *work(void *context) {
    Worker *worker = context;
    WorkerPool *pool = worker->pool;
    for (bool more = true; more && !pool->order.stopped;)
        more = pool->settings->framing ? work_on_stream(worker) : work_on_files(worker);
    return NULL;
}

static bool worker_init(Worker *worker, WorkerPool *pool) {
    *worker = (Worker){.pool = pool,
                       .run = xmlenrich_run_new(pool->work->stage, document_write, worker, NULL),
                       .input = input_new(pool->order.stop_event),
                       .batch_size = 1};
    if (!worker->run || !worker->input)
        return false;
    worker->run->defers_counts = true;
    const Delivery *delivery = pool->work->delivery;
    if (delivery->rejects)
        xmlenrich_run_on_reject(worker->run, document_reject, worker);
    if (!delivery->record)
        return true;
    worker->input->hasher = worker->input_hasher = hasher_new();
    worker->output_hasher = hasher_new();
    return worker->input_hasher && worker->output_hasher;
}

static void worker_free(Worker *worker) {
    xmlenrich_run_free(worker->run);
    input_free(worker->input);
    output_file_free(&worker->file);
    hasher_free(worker->input_hasher);
    hasher_free(worker->output_hasher);
    document_block_free(&worker->documents);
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

static bool pool_init(WorkerPool *pool, const BatchWork *work) {
    const BatchSettings *settings = work->delivery->settings;
    const Stage *stage = work->stage;
    size_t files = larger(work->inputs->entries.count, 1);
    *pool =
        (WorkerPool){.work = work,
                     .settings = settings,
                     .threads = settings->framing ? settings->jobs : smaller(settings->jobs, files),
                     .taking = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < stage->count; i++)
        pool->filters |= spec_removes_records(stage->lookups[i].spec);
    return ordered_output_init(&pool->order, work->delivery, pool->threads) &&
           (!settings->framing ||
            stream_init(&pool->stream, settings, work->inputs, stage->limits.of[LIMIT_HOLD],
                        !pool->filters, pool->order.stop_event));
}

bool workers_run(const BatchWork *work) {
    WorkerPool pool;
    Worker *workers = pool_init(&pool, work) ? calloc(pool.threads, sizeof *workers) : NULL;
    size_t count = 0;
    bool ok = workers != NULL;
    while (ok && count < pool.threads)
        ok = worker_init(&workers[count++], &pool);
    if (ok)
        work_together(workers, count);
    for (size_t i = 0; i < count; i++)
        worker_free(&workers[i]);
    free(workers);
    stream_free(&pool.stream);
    ordered_output_free(&pool.order);
    return ok;
}
