/* Telling by file times which outputs need not be made again. */
#pragma once

#include "arguments.h"

#include <jansson.h>
#include <time.h>

/* Finds when a configuration or table file last changed. Says why and returns false if it cannot.
 */
bool resume_find_last_change(struct timespec *time, const Arguments *arguments,
                             const json_t *statistics);

/* Whether `output` is a file that is newer than both `input` and that change. */
bool resume_is_current(const char *input, const char *output, struct timespec last_change);
