/* The progress bar. It is drawn by whichever thread makes progress, a few times a second. */
#pragma once

#include "cli/arguments.h"

/* Whether standard error is a terminal that can show a bar, and -q was not given. */
bool progress_is_wanted(const Arguments *arguments);

/* Shows how much of a lookup's table is loaded. An xmlenrich_progress_fn with no context. */
void progress_show_loading(void *context, const char *lookup, size_t rows, size_t done,
                           size_t total);

/* Turns the bar on, to appear after `delay` seconds. Either total is 0 if it is not known.
 * Call this before other threads start; log_status(NULL) erases the bar. */
void progress_start(size_t documents, size_t bytes, double delay);

/* Counts documents done and bytes read. Does nothing unless the bar is on. */
void progress_advance(size_t documents, size_t bytes);
