/* Tells a batch's threads to stop, because of a failure or because the caller has cancelled it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { STOP_FAILED = 1, STOP_CANCELLED = 2 };

typedef struct {
    atomic_uint reasons;
    int event; /* a descriptor that is readable once there is a reason; -1 if none could be made */
} BatchStop;

static inline void stop_init(BatchStop *stop) {
    atomic_init(&stop->reasons, 0);
    stop->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static inline void stop_free(const BatchStop *stop) {
    if (stop->event >= 0)
        close(stop->event);
}

/* May be called from a signal handler. */
static inline void stop_request(BatchStop *stop, unsigned reason) {
    stop->reasons |= reason;
    eventfd_write(stop->event, 1);
}

/* Forgets the reasons, for another run. */
static inline void stop_clear(BatchStop *stop) {
    stop->reasons = 0;
    eventfd_read(stop->event, &(eventfd_t){0});
}
