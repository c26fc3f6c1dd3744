/* A thread that ends a call into an ODBC driver which has outlasted its deadline, and the means to
 * find the socket on which such a call may be waiting. */
#pragma once

#include "base/vector.h"

#include <pthread.h>
#include <sys/types.h>

/* A zeroed Watchdog has no thread, and arming or stopping it does nothing. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool running;
    double seconds, deadline; /* `deadline` is 0 while it is not armed */
    void (*interrupt)(void *context);
    void *context;
} Watchdog;

/* The thread calls `interrupt` whenever the watchdog has been armed for another `seconds`. False if
 * no thread can be started. The watchdog must not move. */
bool watchdog_start(Watchdog *watchdog, double seconds, void (*interrupt)(void *), void *context);

void watchdog_arm(Watchdog *watchdog);

/* Once this returns, `interrupt` is not running. */
void watchdog_disarm(Watchdog *watchdog);
void watchdog_stop(Watchdog *watchdog);

/* Waits for a signal, or until clock_seconds reaches `deadline`, which may be INFINITY. */
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

/* The sockets that the process has open. ODBC does not tell which of them is a connection's. */
typedef struct {
    VECTOR(ino_t) inodes; /* in order; free `inodes.items` */
    bool complete;
} Sockets;

Sockets sockets_list(void);

/* A new descriptor for the one socket that was opened since `before` was listed. -1 if there is
 * none, or if there are several, since another thread then opened some. */
int sockets_duplicate_new(const Sockets *before);
