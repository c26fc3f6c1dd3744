/* A bounded number of runs that requests take turns with. This bounds the memory that documents
 * take while they are enriched, however many connections there are. */
#pragma once

#include "api/run.h"

#include <semaphore.h>

typedef struct {
    Stage *stage;
    sem_t places;
    pthread_mutex_t mutex; /* guards the rest */
    Run *idle;
    size_t idle_count;
} RunPool;

void run_pool_init(RunPool *pool, Stage *stage, size_t size);
void run_pool_free(RunPool *pool);

/* Waits for a run, which works on one thread and leaves its counts for the caller to add to the
 * stage's. The caller sets its callbacks. NULL if none came free in time, or memory ran out. */
Run *run_pool_take(RunPool *pool);

/* A run's buffers stay as large as its largest document needed, so `keep` only a small one's. */
void run_pool_give_back(RunPool *pool, Run *run, bool keep);
