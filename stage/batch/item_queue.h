/* Sharing the items of containers among threads. The worker that reads a container puts its items
 * in the queue and awaits them in order. Helper threads start when items first pile up. */
#pragma once

#include "batch/container/container.h"
#include "batch/worker.h"

typedef enum { TASK_WAITING, TASK_RUNNING, TASK_DONE } TaskState;

/* An item, and what became of it. */
typedef struct ItemTask {
    const ContainerType *type;
    const Container *container;
    const OutputBlock *block; /* of the container */
    const char *path;         /* of the container; empty for standard input */
    Item item;

    bool is_broken; /* the whole container fails; the item's `error` says why */
    Buffer name, messages;
    Result result;

    TaskState state;
    size_t weight;
    TAILQ_ENTRY(ItemTask) in_queue;
    STAILQ_ENTRY(ItemTask) in_container;
    Counts counts[]; /* one for each lookup */
} ItemTask;

typedef struct ItemQueue ItemQueue;

/* NULL if memory ran out. item_queue_free accepts NULL. */
ItemQueue *item_queue_new(WorkerPool *pool);
void item_queue_free(ItemQueue *queue);

/* Takes over a task until item_queue_await or item_queue_cancel gives it back. */
void item_queue_add(ItemQueue *queue, ItemTask *task);

/* Whether enough tasks are out to keep all threads busy. Holding more would only cost memory. */
bool item_queue_is_full(ItemQueue *queue);

/* Returns once `task` is done. Until then, `worker` does tasks itself. */
void item_queue_await(ItemQueue *queue, ItemTask *task, Worker *worker);

/* Returns once no thread works on `task`. */
void item_queue_cancel(ItemQueue *queue, ItemTask *task);
