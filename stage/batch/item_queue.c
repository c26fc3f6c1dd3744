#include "batch/item_queue.h"

#include "api/run.h"
#include "base/thread.h"

/* A task weighs 1, and 1 more for each WEIGHT_BYTES that it holds, up to MAX_WEIGHT. */
enum { WEIGHT_BYTES = 64 << 10, MAX_WEIGHT = 16, WEIGHT_PER_THREAD = 48 };

struct ItemQueue {
    WorkerPool *pool;
    pthread_mutex_t mutex;
    pthread_cond_t has_task, task_done;
    TAILQ_HEAD(, ItemTask) waiting, running; /* each has a container's tasks in their order */
    atomic_size_t weight;                    /* of the tasks that have not been given back */
    Worker *helpers;
    size_t helper_count, max_helpers, idle_count;
    bool is_closing;
};

/* ---- One task ---- */

static bool feed(void *run, Slice bytes) {
    return xmlenrich_feed(run, bytes.data, bytes.size, NULL);
}

static const char *text_or_null(Buffer *buffer) {
    return buffer->size ? buffer_text(buffer) : NULL;
}

/* False for a failure that is not the document's fault. */
static bool enrich(Worker *worker, ItemTask *task) {
    Item *item = &task->item;
    const char *entry_name = text_or_null(&item->name);
    DocumentFacts facts = {.name = task->result.name,
                           .path = entry_name ? entry_name : task->path,
                           .url = text_or_null(&item->url),
                           .content_type = text_or_null(&item->content_type),
                           .below_base = entry_name};
    if (item->name.failed || item->url.failed || item->content_type.failed)
        return FAIL_MEMORY(&item->error);
    worker->captured = &item->result;
    worker_begin(worker, &facts);
    bool is_read = part_play(item->document, (Sink){feed, worker->run}, &item->error) ||
                   worker->run->state == RUN_FAILED;
    task->result.outcome = is_read ? worker_finish(worker) : OUTCOME_FAILED;
    task->result.bytes = item->document.size;
    worker->captured = NULL;
    worker_hand_over(worker, &task->result);
    spool_free(&item->unpacked);
    if (!is_read)
        return false;
    if (outcome_is_done(task->result.outcome)) {
        run_get_counts(worker->run, task->counts);
        item->has_result = xmlenrich_outcome(worker->run) & XMLENRICH_CHANGED;
        item->is_html = worker->run->document.format == FORMAT_HTML;
        return true;
    }
    item->kind = ITEM_BAD;
    item->error = worker->error;
    return item->error.code == XMLENRICH_ERROR_DOCUMENT ||
           item->error.code == XMLENRICH_ERROR_LIMIT;
}

static bool name_task(ItemTask *task) {
    Item *item = &task->item;
    if (item->name.size)
        buffer_format(&task->name, "%s#%s", task->container->name, buffer_text(&item->name));
    else
        buffer_format(&task->name, "%s#%zu", task->container->name, item->number);
    task->result.name = buffer_text(&task->name);
    return (!task->name.failed && !item->name.failed) || FAIL_MEMORY(&item->error);
}

static bool process(Worker *worker, ItemTask *task) {
    Item *item = &task->item;
    if (!name_task(task) ||
        (item->kind == ITEM_CANDIDATE && !task->type->unpack(task->container, item)) ||
        (item->kind == ITEM_DOCUMENT && !enrich(worker, task)))
        return false;
    if (item->kind == ITEM_OTHER && worker->pool->filters && item->name.size &&
        container_of_name(buffer_text(&item->name)) &&
        !container_is_mac_metadata(buffer_text(&item->name)))
        (void)ITEM_FAIL(item, "an archive inside an archive is not read, so its records would pass "
                              "unchecked; unpack the outer one first");
    if (!item->has_result)
        spool_free(&item->result);
    if (item->kind == ITEM_BAD) {
        if (!*item->error.file)
            error_locate(&item->error, (Place){.file = task->result.name});
        /* Its empty result takes the place of a document that no filter has checked. */
        item->has_result = worker->pool->filters && !task->type->keeps_originals;
        bool is_missing = item->has_result || item->is_lost;
        task->result.outcome = is_missing ? OUTCOME_WITHHELD : OUTCOME_RETURNED;
    }
    return task->type->pack(task->container, item);
}

static bool is_first_running(const ItemQueue *queue, const ItemTask *task) {
    const ItemTask *first = TAILQ_FIRST(&queue->running);
    while (first->container != task->container)
        first = TAILQ_NEXT(first, in_queue);
    return first == task;
}

/* An item's turn comes once its container's has, and the items before it are done. */
static void await_item_turn(ItemQueue *queue, const ItemTask *task) {
    block_await_turn(task->block);
    pthread_mutex_lock(&queue->mutex);
    while (!is_first_running(queue, task))
        pthread_cond_wait(&queue->task_done, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
}

/* Does a waiting task. The caller holds the mutex, which is released meanwhile. */
static void run_task(ItemQueue *queue, ItemTask *task, Worker *worker) {
    TAILQ_REMOVE(&queue->waiting, task, in_queue);
    TAILQ_INSERT_TAIL(&queue->running, task, in_queue);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&queue->mutex);
    Buffer *own_messages = ordered_output_divert_messages(&task->messages);
    worker->task = task;
    worker->await_item_turn = await_item_turn;
    task->is_broken = !process(worker, task);
    worker_release_tree(worker);
    worker->task = NULL;
    ordered_output_divert_messages(own_messages);
    pthread_mutex_lock(&queue->mutex);
    TAILQ_REMOVE(&queue->running, task, in_queue);
    task->state = TASK_DONE;
    pthread_cond_broadcast(&queue->task_done);
}

/* ---- The threads ---- */

static void *help(void *context) {
    Worker *worker = context;
    ItemQueue *queue = worker->pool->items;
    pthread_mutex_lock(&queue->mutex);
    while (!queue->is_closing) {
        if (!TAILQ_EMPTY(&queue->waiting)) {
            run_task(queue, TAILQ_FIRST(&queue->waiting), worker);
            continue;
        }
        queue->idle_count++;
        pthread_cond_wait(&queue->has_task, &queue->mutex);
        queue->idle_count--;
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

/* If a helper cannot start, the threads that did start do all the work. */
static void start_helper(ItemQueue *queue) {
    if (!queue->helpers)
        queue->helpers = calloc(queue->max_helpers, sizeof *queue->helpers);
    Worker *helper = queue->helpers ? &queue->helpers[queue->helper_count] : NULL;
    if (helper && worker_init(helper, queue->pool) && thread_start(&helper->thread, help, helper)) {
        queue->helper_count++;
        return;
    }
    if (helper)
        worker_free(helper);
    queue->max_helpers = queue->helper_count;
}

ItemQueue *item_queue_new(WorkerPool *pool) {
    ItemQueue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (ItemQueue){.pool = pool,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .has_task = PTHREAD_COND_INITIALIZER,
                         .task_done = PTHREAD_COND_INITIALIZER,
                         .max_helpers = pool->settings->jobs - 1};
    TAILQ_INIT(&queue->waiting);
    TAILQ_INIT(&queue->running);
    return queue;
}

void item_queue_free(ItemQueue *queue) {
    if (!queue)
        return;
    pthread_mutex_lock(&queue->mutex);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->has_task);
    pthread_mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < queue->helper_count; i++) {
        pthread_join(queue->helpers[i].thread, NULL);
        worker_free(&queue->helpers[i]);
    }
    free(queue->helpers);
    free(queue);
}

void item_queue_add(ItemQueue *queue, ItemTask *task) {
    const Item *item = &task->item;
    size_t size = larger(spool_size(&item->raw) + spool_size(&item->member), item->data_size);
    task->weight = smaller(1 + size / WEIGHT_BYTES, MAX_WEIGHT);
    queue->weight += task->weight;
    bool is_copied = item->kind == ITEM_FILLER || item->kind == ITEM_OTHER;
    task->state = is_copied && !item->needs_packing ? TASK_DONE : TASK_WAITING;
    if (task->state == TASK_DONE)
        return;
    pthread_mutex_lock(&queue->mutex);
    bool piles_up = !TAILQ_EMPTY(&queue->waiting);
    TAILQ_INSERT_TAIL(&queue->waiting, task, in_queue);
    if (queue->idle_count)
        pthread_cond_signal(&queue->has_task);
    else if (piles_up && queue->helper_count < queue->max_helpers)
        start_helper(queue);
    pthread_mutex_unlock(&queue->mutex);
}

bool item_queue_is_full(ItemQueue *queue) {
    size_t jobs = queue->pool->settings->jobs;
    return jobs == 1 || queue->weight >= jobs * WEIGHT_PER_THREAD;
}

/* A task of a later block could wait for a turn that only the worker of `block` can pass on. */
static ItemTask *first_waiting_up_to(const ItemQueue *queue, const OutputBlock *block) {
    ItemTask *task = TAILQ_FIRST(&queue->waiting);
    while (task && task->block->number > block->number)
        task = TAILQ_NEXT(task, in_queue);
    return task;
}

void item_queue_await(ItemQueue *queue, ItemTask *task, Worker *worker) {
    pthread_mutex_lock(&queue->mutex);
    while (task->state != TASK_DONE) {
        ItemTask *next =
            task->state == TASK_WAITING ? task : first_waiting_up_to(queue, task->block);
        if (next)
            run_task(queue, next, worker);
        else
            pthread_cond_wait(&queue->task_done, &queue->mutex);
    }
    pthread_mutex_unlock(&queue->mutex);
    queue->weight -= task->weight;
}

void item_queue_cancel(ItemQueue *queue, ItemTask *task) {
    pthread_mutex_lock(&queue->mutex);
    if (task->state == TASK_WAITING)
        TAILQ_REMOVE(&queue->waiting, task, in_queue);
    while (task->state == TASK_RUNNING)
        pthread_cond_wait(&queue->task_done, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
    queue->weight -= task->weight;
}
