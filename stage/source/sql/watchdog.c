#include "source/sql/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline) {
    if (isinf(deadline)) {
        pthread_cond_wait(condition, mutex);
        return;
    }
    struct timespec moment = timespec_of(deadline);
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &moment);
}

/* While the watchdog is not armed, the thread sleeps for `seconds`. No deadline that is set
 * meanwhile is earlier than the end of that sleep, so arming need not wake the thread. */
static void *watch(void *context) {
    Watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->mutex);
    while (watchdog->running) {
        double now = clock_seconds();
        if (watchdog->deadline > 0 && now >= watchdog->deadline) {
            watchdog->interrupt(watchdog->context);
            watchdog->deadline = now + watchdog->seconds;
        }
        double until = watchdog->deadline > 0 ? watchdog->deadline : now + watchdog->seconds;
        condition_wait_until(&watchdog->changed, &watchdog->mutex, until);
    }
    pthread_mutex_unlock(&watchdog->mutex);
    return NULL;
}

bool watchdog_start(Watchdog *watchdog, double seconds, void (*interrupt)(void *), void *context) {
    *watchdog = (Watchdog){.mutex = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .running = true,
                           .seconds = seconds,
                           .interrupt = interrupt,
                           .context = context};
    bool started = thread_start(&watchdog->thread, watch, watchdog);
    if (!started)
        watchdog->running = false;
    return started;
}

static void set_deadline(Watchdog *watchdog, bool armed) {
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->mutex);
    watchdog->deadline = armed ? clock_seconds() + watchdog->seconds : 0;
    pthread_mutex_unlock(&watchdog->mutex);
}

void watchdog_arm(Watchdog *watchdog) {
    set_deadline(watchdog, true);
}

void watchdog_shorten(Watchdog *watchdog, double seconds) {
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->mutex);
    watchdog->seconds = fmin(watchdog->seconds, seconds);
    pthread_cond_signal(&watchdog->changed);
    pthread_mutex_unlock(&watchdog->mutex);
}

void watchdog_disarm(Watchdog *watchdog) {
    set_deadline(watchdog, false);
}

void watchdog_stop(Watchdog *watchdog) {
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->mutex);
    watchdog->running = false;
    pthread_cond_signal(&watchdog->changed);
    pthread_mutex_unlock(&watchdog->mutex);
    pthread_join(watchdog->thread, NULL);
}
