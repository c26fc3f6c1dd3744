/* What the options ask of a run over documents. */
#pragma once

#include "batch/settings.h"
#include "cli/arguments.h"

typedef struct {
    BatchSettings batch; /* its strings are those of argv; its callbacks are left for the caller */
    double reload_seconds; /* 0 if there is no timer */
} BatchOptions;

/* Says what is wrong and returns false on a usage error. Free the options either way. */
bool batch_options_read(BatchOptions *options, const Arguments *arguments);
void batch_options_free(BatchOptions *options);

/* Whether SIGHUP reloads the tables. */
static inline bool batch_options_reload(const BatchOptions *options) {
    return options->batch.framing != FRAMING_NONE || options->reload_seconds > 0;
}
