/* Ending by a signal, with no temporary file left behind. */
#pragma once

#include "io/atomic_file.h"

/* The files that are removed then. */
extern AtomicFileList unfinished_files;

/* Makes SIGINT and SIGTERM end the program that way. SIGHUP does too, unless `hangup_reloads`,
 * which leaves it blocked for the reloader. Call this before any other thread starts. */
void signals_start(bool hangup_reloads);

/* Has such a signal call `last_words` first, on a thread of its own. Once a signal has come, this
 * never returns. */
void signals_set_hook(void (*last_words)(void *context), void *context);

/* Removes the hook, for a caller that now does the hook's work itself. A signal then waits for
 * signals_allow, for as long as it would have waited for the hook. */
void signals_postpone(void);
void signals_allow(void);

/* Dies of this signal, so that the parent sees the cause. */
_Noreturn void signals_die(int number);
