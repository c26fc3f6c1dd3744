#include "server/run_pool.h"

#include "base/clock.h"

enum { WAIT_SECONDS = 30, MAX_IDLE = 32 };

void run_pool_init(RunPool *pool, Stage *stage, size_t size) {
    *pool = (RunPool){.stage = stage, .mutex = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&pool->places, 0, (unsigned)size);
}

void run_pool_free(RunPool *pool) {
    for (Run *run = pool->idle, *next; run; run = next) {
        next = run->next_idle;
        xmlenrich_run_free(run);
    }
    sem_destroy(&pool->places);
}

Run *run_pool_take(RunPool *pool) {
    struct timespec deadline = timespec_of(clock_seconds() + WAIT_SECONDS);
    if (sem_clockwait(&pool->places, CLOCK_MONOTONIC, &deadline) != 0)
        return NULL;
    pthread_mutex_lock(&pool->mutex);
    Run *run = pool->idle;
    if (run) {
        pool->idle = run->next_idle;
        pool->idle_count--;
    }
    pthread_mutex_unlock(&pool->mutex);
    if (!run && !(run = xmlenrich_run_new(pool->stage, NULL, NULL, NULL))) {
        sem_post(&pool->places);
        return NULL;
    }
    run->threads = 1;
    run->defers_counts = true;
    return run;
}

void run_pool_give_back(RunPool *pool, Run *run, bool keep) {
    pthread_mutex_lock(&pool->mutex);
    keep &= pool->idle_count < MAX_IDLE;
    if (keep) {
        run->next_idle = pool->idle;
        pool->idle = run;
        pool->idle_count++;
    }
    pthread_mutex_unlock(&pool->mutex);
    if (!keep)
        xmlenrich_run_free(run);
    sem_post(&pool->places);
}
