/* Starting a thread of the library's own. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread blocks all signals: the host's must not go to a thread that the host does not know. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return started;
}
