/* Starting a thread of the library's own. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The host's signals must not go to a thread that the host does not know, so the thread blocks all
 * but those by which a terminal stops a job in the background. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context) {
    sigset_t all, saved;
    sigfillset(&all);
    sigdelset(&all, SIGTTIN);
    sigdelset(&all, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &all, &saved);
    bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return started;
}
