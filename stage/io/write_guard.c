#include "io/write_guard.h"

#include <errno.h>
#include <time.h>

void write_guard_start(WriteGuard *guard) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, &guard->mask);
}

/* A signal that the thread had blocked already is its own to wait for. */
static void discard(const WriteGuard *guard, int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (!sigismember(&guard->mask, number))
        sigtimedwait(&only, NULL, &(struct timespec){0});
}

bool write_guard_end(const WriteGuard *guard, bool succeeded) {
    int cause = errno;
    if (!succeeded) {
        discard(guard, SIGPIPE);
        discard(guard, SIGXFSZ);
    }
    pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
    errno = cause;
    return succeeded;
}
