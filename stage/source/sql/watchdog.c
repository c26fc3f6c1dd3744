#include "source/sql/watchdog.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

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
        condition_wait_until(&watchdog->stopped, &watchdog->mutex, until);
    }
    pthread_mutex_unlock(&watchdog->mutex);
    return NULL;
}

bool watchdog_start(Watchdog *watchdog, double seconds, void (*interrupt)(void *), void *context) {
    *watchdog = (Watchdog){.mutex = PTHREAD_MUTEX_INITIALIZER,
                           .stopped = PTHREAD_COND_INITIALIZER,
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

void watchdog_disarm(Watchdog *watchdog) {
    set_deadline(watchdog, false);
}

void watchdog_stop(Watchdog *watchdog) {
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->mutex);
    watchdog->running = false;
    pthread_cond_signal(&watchdog->stopped);
    pthread_mutex_unlock(&watchdog->mutex);
    pthread_join(watchdog->thread, NULL);
}

/* 0 if the descriptor is no socket. */
static ino_t socket_inode(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* The next descriptor in the listing of /proc/self/fd that is a socket; -1 at the end. */
static int next_socket(DIR *listing, ino_t *inode) {
    for (const struct dirent *entry; (entry = readdir(listing));) {
        size_t descriptor;
        if (!text_to_count(slice_of(entry->d_name), &descriptor))
            continue;
        *inode = socket_inode((int)descriptor);
        if (*inode)
            return (int)descriptor;
    }
    return -1;
}

static int inodes_in_order(const void *left, const void *right) {
    ino_t a = *(const ino_t *)left, b = *(const ino_t *)right;
    return (a > b) - (a < b);
}

Sockets sockets_list(void) {
    Sockets sockets = {0};
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return sockets;
    sockets.complete = VECTOR_RESERVE(sockets.inodes, 1);
    for (ino_t inode; sockets.complete && next_socket(listing, &inode) >= 0;)
        sockets.complete = VECTOR_ADD(sockets.inodes, inode);
    closedir(listing);
    if (sockets.complete)
        qsort(sockets.inodes.items, sockets.inodes.count, sizeof(ino_t), inodes_in_order);
    return sockets;
}

int sockets_duplicate_new(const Sockets *before) {
    DIR *listing = before->complete ? opendir("/proc/self/fd") : NULL;
    if (!listing)
        return -1;
    size_t count = 0;
    int found = -1;
    ino_t found_inode = 0, inode;
    for (int descriptor; (descriptor = next_socket(listing, &inode)) >= 0;) {
        if (bsearch(&inode, before->inodes.items, before->inodes.count, sizeof inode,
                    inodes_in_order))
            continue;
        count++;
        found = descriptor;
        found_inode = inode;
    }
    closedir(listing);
    int copy = count == 1 ? fcntl(found, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0 || socket_inode(copy) == found_inode)
        return copy;
    close(copy);
    return -1;
}
