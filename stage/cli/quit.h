/* Ending early, from any thread, with no temporary file left behind. */
#pragma once

#include <stdbool.h>

/* Makes SIGINT and SIGTERM end the program that way. SIGHUP does too, unless `hangup_reloads`,
 * which leaves it blocked for the reloader. Call this before any other thread starts. */
void quit_on_signals(bool hangup_reloads);

/* Dies of this signal, so that the parent sees the cause. */
_Noreturn void quit_by_signal(int number);

/* Says that memory ran out, and exits with 1. */
_Noreturn void quit_for_memory(void);

/* Returns `memory`, or quits if it is NULL. */
static inline void *allocated(void *memory) {
    if (!memory)
        quit_for_memory();
    return memory;
}
