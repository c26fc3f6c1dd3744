/* A write to a closed pipe raises SIGPIPE, and one past `ulimit -f` raises SIGXFSZ. Either would
 * end the calling program. Under a WriteGuard the write only fails. */
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
    sigset_t mask; /* that the thread had */
} WriteGuard;

void write_guard_start(WriteGuard *guard);

/* Returns `succeeded`, and keeps errno. */
bool write_guard_end(const WriteGuard *guard, bool succeeded);
