#include "batch/workers.h"

#include "api/stage.h"
#include "base/thread.h"
#include "batch/file_work.h"
#include "batch/item_queue.h"
#include "batch/stream_work.h"

/* A block should be worth the locks and the write that it costs, and no larger. With a file for
 * each document it is kept small, since SIGKILL would leave its temporary files behind. */
enum { BLOCK_BYTES = 256 << 10, MAX_FILES = 96, MAX_OUTPUT_FILES = 8 };

/* Sets `batch_size` from the last block's `files` and `bytes`: unread files have no known size. */
static void adapt_batch_size(Worker *worker, size_t files, size_t bytes) {
    size_t most =
        smaller(2 * files, worker->pool->work->delivery->output ? MAX_FILES : MAX_OUTPUT_FILES);
    worker->batch_size = smaller(most, files * BLOCK_BYTES / (bytes + 1) + 1);
}

/* Fills one OutputBlock. Returns false if no file was left. */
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
        bytes += file_work_do(worker, &inputs->entries.items[first + i]);
    adapt_batch_size(worker, count, bytes);
    block_close(worker->block);
    return count > 0;
}

/* Fills one OutputBlock, and returns false if the stream has ended. While one thread waits for
 * input, the others finish and deliver all the documents before that input. */
static bool work_on_stream(Worker *worker) {
    WorkerPool *pool = worker->pool;
    pthread_mutex_lock(&pool->taking);
    worker->block = ordered_output_take(&pool->order);
    bool any =
        !ordered_output_is_stopped(&pool->order) && stream_next(&pool->stream, &worker->documents);
    pthread_mutex_unlock(&pool->taking);

    if (any)
        stream_work_do(worker, &worker->documents);
    block_close(worker->block);
    return any;
}

static void *work(void *context) {
    Worker *worker = context;
    WorkerPool *pool = worker->pool;
    for (bool more = true; more && !ordered_output_is_stopped(&pool->order);)
        more = pool->settings->framing ? work_on_stream(worker) : work_on_files(worker);
    return NULL;
}

/* If fewer than `count` threads can start, the ones that did start do all the work. */
static void run_threads(Worker *workers, size_t count) {
    size_t started = 1;
    while (started < count && thread_start(&workers[started].thread, work, &workers[started]))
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
           (pool->items = item_queue_new(pool)) &&
           (!settings->framing ||
            stream_init(&pool->stream, settings, work->inputs, stage->limits.of[LIMIT_HOLD],
                        stage->format, !pool->filters, settings->stop->event));
}

bool workers_run(const BatchWork *work) {
    WorkerPool pool;
    Worker *workers = pool_init(&pool, work) ? calloc(pool.threads, sizeof *workers) : NULL;
    size_t count = 0;
    bool ok = workers != NULL;
    while (ok && count < pool.threads)
        ok = worker_init(&workers[count++], &pool);
    if (ok)
        run_threads(workers, count);
    for (size_t i = 0; i < count; i++)
        worker_free(&workers[i]);
    free(workers);
    item_queue_free(pool.items);
    stream_free(&pool.stream);
    ordered_output_free(&pool.order);
    return ok;
}
