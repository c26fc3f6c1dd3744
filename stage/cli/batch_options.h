/* Turning the options of the command line into the settings of a batch. */
#pragma once

#include "batch/settings.h"
#include "cli/arguments.h"

typedef struct {
    BatchSettings batch;   /* strings point into argv; the caller sets `stop` and the callbacks */
    double reload_seconds; /* 0 if there is no timer */
} BatchOptions;

/* On a usage error, prints a message and returns false. Free `options` either way. */
bool batch_options_read(BatchOptions *options, const Arguments *arguments);
void batch_options_free(BatchOptions *options);
