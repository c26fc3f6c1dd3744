/* Ending the program at a signal, with no temporary file left behind. */
#pragma once

#include "io/atomic_file.h"

/* The temporary files to remove before the program dies of a signal. */
extern AtomicFileList unfinished_files;

/* Makes SIGINT and SIGTERM call signals_die. SIGHUP does too, unless `hangup_reloads`, which leaves
 * SIGHUP blocked for the reloader. Call this before any other thread starts. */
void signals_start(bool hangup_reloads);

/* Has a fatal signal call `callback` before signals_die, on a thread of its own. If such a signal
 * has come already, signals_set_hook never returns. */
void signals_set_hook(void (*callback)(void *context), void *context);

/* Removes the hook, for a caller that now does the hook's work itself. A fatal signal then waits
 * until signals_allow, but no longer than the time that a hook is given. */
void signals_postpone(void);
void signals_allow(void);

/* Removes unfinished_files and dies of signal `number`, so that the parent sees the cause. */
_Noreturn void signals_die(int number);
