/* A thread that ends a call into an ODBC driver which has outlasted its deadline. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed Watchdog has no thread, and arming or stopping it does nothing. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool running;
    double seconds, deadline; /* `deadline` is 0 while it is not armed */
    void (*interrupt)(void *context);
    void *context;
} Watchdog;

/* The thread calls `interrupt` whenever the watchdog has been armed for another `seconds`. False if
 * no thread can be started. The watchdog must not move. */
bool watchdog_start(Watchdog *watchdog, double seconds, void (*interrupt)(void *), void *context);

void watchdog_arm(Watchdog *watchdog);

/* Makes `seconds` the watchdog's time from now on, if that is shorter. */
void watchdog_shorten(Watchdog *watchdog, double seconds);

/* Once this returns, `interrupt` is not running. */
void watchdog_disarm(Watchdog *watchdog);
void watchdog_stop(Watchdog *watchdog);

/* Waits for a signal, or until clock_seconds reaches `deadline`, which may be INFINITY. */
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);
