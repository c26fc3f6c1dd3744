#include "batch/container_work.h"

#include "api/stage.h"
#include "batch/item_queue.h"
#include "io/path.h"

#include <errno.h>

typedef struct {
    Worker *worker;
    const ContainerType *type;
    const char *path;
    Container container;
    ContainerTotals *contents;
    STAILQ_HEAD(, ItemTask) tasks; /* read but not yet written, in order */
    size_t reported_bytes;
    /* The worker's own are in use whenever it enriches an item. */
    Spool rejects, side_lines[SIDE_COUNT];
    Error error;
} ContainerJob;

static bool write_output(void *context, Slice bytes) {
    ContainerJob *job = context;
    return worker_write(job->worker, bytes) || error_export(&job->error, &job->worker->error);
}

static void task_free(ItemTask *task) {
    item_free(&task->item);
    result_release(&task->result);
    buffer_free(&task->name);
    buffer_free(&task->messages);
    free(task);
}

static bool keep_document(ContainerJob *job, const ItemTask *task) {
    for (size_t i = 0; i < worker_delivery(job->worker)->lookup_count; i++)
        counts_add(&job->contents->counts[i], &task->counts[i]);
    bool ok = spool_add_part(&job->rejects, spool_whole(&task->result.rejects), &job->error);
    for (size_t i = 0; ok && i < SIDE_COUNT; i++)
        ok = spool_add_part(&job->side_lines[i], spool_whole(&task->result.side_lines[i]),
                            &job->error);
    return ok;
}

static bool count_item(ContainerJob *job, const ItemTask *task) {
    const Item *item = &task->item;
    BatchTotals *totals = &job->contents->totals;
    totals->copied_entries += item->kind == ITEM_OTHER;
    if (item->kind == ITEM_FILLER || item->kind == ITEM_OTHER)
        return true;
    if (!totals_add(totals, &task->result, &item->error))
        return FAIL_MEMORY(&job->error);
    return item->kind == ITEM_BAD || keep_document(job, task);
}

static bool write_item(ContainerJob *job, ItemTask *task) {
    Worker *worker = job->worker;
    const Item *item = &task->item;
    bool ends = task->is_broken || (item->kind == ITEM_BAD && worker->pool->settings->fail_fast);
    if (item->kind == ITEM_BAD && !ends) {
        Buffer *own_messages = ordered_output_divert_messages(&task->messages);
        ordered_output_hold_message(&item->error);
        ordered_output_divert_messages(own_messages);
    }
    block_add_messages(worker->block, &task->messages);
    if (ends)
        return error_export(&job->error, &item->error);
    return count_item(job, task) && job->type->write(&job->container, item);
}

static bool write_oldest(ContainerJob *job) {
    ItemTask *task = STAILQ_FIRST(&job->tasks);
    STAILQ_REMOVE_HEAD(&job->tasks, in_container);
    item_queue_await(job->worker->pool->items, task, job->worker);
    bool ok = write_item(job, task);
    task_free(task);
    return ok;
}

static NextStatus read_item(ContainerJob *job) {
    Worker *worker = job->worker;
    /* The batch has stopped, so this result will not be delivered. */
    if (!block_is_live(worker->block)) {
        CONTAINER_FAIL(&job->container, "cannot read: %s", strerror(ECANCELED));
        return NEXT_FAILED;
    }
    size_t lookups = worker_delivery(worker)->lookup_count;
    ItemTask *task = calloc(1, sizeof *task + lookups * sizeof(Counts));
    if (!task) {
        FAIL_MEMORY(&job->error);
        return NEXT_FAILED;
    }
    task->type = job->type;
    task->container = &job->container;
    task->block = worker->block;
    task->path = job->path;
    NextStatus status = job->type->next(&job->container, &task->item);
    const BatchCallbacks *callbacks = &worker->pool->settings->callbacks;
    if (worker->input->raw_size > job->reported_bytes)
        callbacks->progress(callbacks->context, 0, worker->input->raw_size - job->reported_bytes);
    job->reported_bytes = worker->input->raw_size;
    if (status != NEXT_ITEM) {
        task_free(task);
        return status;
    }
    STAILQ_INSERT_TAIL(&job->tasks, task, in_container);
    item_queue_add(worker->pool->items, task);
    return NEXT_ITEM;
}

static bool do_items(ContainerJob *job) {
    NextStatus status;
    while ((status = read_item(job)) == NEXT_ITEM)
        while (!STAILQ_EMPTY(&job->tasks) && item_queue_is_full(job->worker->pool->items))
            if (!write_oldest(job))
                return false;
    /* Even after a failure, so that what is written and said does not depend on the threads. */
    while (!STAILQ_EMPTY(&job->tasks))
        if (!write_oldest(job))
            return false;
    return status == NEXT_END && (!job->type->finish || job->type->finish(&job->container));
}

static void cancel_tasks(ContainerJob *job) {
    for (ItemTask *task; (task = STAILQ_FIRST(&job->tasks));) {
        STAILQ_REMOVE_HEAD(&job->tasks, in_container);
        item_queue_cancel(job->worker->pool->items, task);
        task_free(task);
    }
}

static void warn_of_originals(const ContainerJob *job) {
    const WorkerPool *pool = job->worker->pool;
    const char *policy = NULL;
    FOR_EACH (spec, pool->work->stage->config.lookups) {
        policy = policy ? policy : spec_policy_with(spec, MISS_DROP);
        policy = policy ? policy : spec_policy_with(spec, MISS_REJECT);
    }
    Warnings warnings = batch_warnings(pool->settings);
    send_warning(&warnings, (Place){.file = job->container.name},
                 "a WARC file keeps its original records, so %s removes nothing from those; it "
                 "filters only the conversion records",
                 policy);
}

static void prepare_output(ContainerJob *job) {
    Worker *worker = job->worker;
    OutputFile *file = &worker->file;
    if (worker_delivery(worker)->output) {
        /* A container that waited for its turn midway would keep the queue full. */
        block_flush(worker->block);
    } else if (job->type->compresses_items && !worker->discards) {
        output_file_discard(file);
        job->container.members = file->options.compression;
        file->options.compression = NULL;
    }
    if (worker->pool->filters && job->type->keeps_originals)
        warn_of_originals(job);
}

static bool check_nothing_is_lost(ContainerJob *job) {
    if (!job->worker->pool->work->replaces_input || !job->contents->totals.withheld)
        return true;
    return CONTAINER_FAIL(&job->container,
                          "this file is not replaced, since documents that failed would be lost");
}

Outcome container_work_do(Worker *worker, const ContainerType *type, const InputEntry *entry,
                          Slice head, Result *result, bool *is_changed) {
    const Delivery *delivery = worker_delivery(worker);
    ContainerJob job = {
        .worker = worker,
        .type = type,
        .path = path_is_standard(entry->path) ? "" : entry->path,
        .contents = calloc(1, sizeof(ContainerTotals) + delivery->lookup_count * sizeof(Counts)),
        .reported_bytes = worker->input->raw_size};
    job.container = (Container){.name = result->name,
                                .input = worker->input,
                                .head = head,
                                .limits = &worker->pool->work->stage->limits,
                                .output = {write_output, &job},
                                .error = &job.error,
                                .state = calloc(1, type->state_size)};
    STAILQ_INIT(&job.tasks);
    result->contents = job.contents;
    bool ok = job.contents && job.container.state;
    if (ok) {
        job.contents->totals.keeps_names = worker->pool->settings->lists_documents;
        prepare_output(&job);
        ok = type->open(&job.container) && do_items(&job) && check_nothing_is_lost(&job);
        cancel_tasks(&job);
        type->close(&job.container);
    } else {
        FAIL_MEMORY(&job.error);
    }
    free(job.container.state);
    worker->rejects = job.rejects;
    memcpy(worker->side_lines, job.side_lines, sizeof job.side_lines);
    result->bytes = worker->input->raw_size;
    *is_changed = job.container.edits > 0;
    if (ok)
        return OUTCOME_DONE;
    worker->error = job.error;
    return job.error.code == XMLENRICH_ERROR_MISS ? OUTCOME_FATAL : OUTCOME_FAILED;
}
