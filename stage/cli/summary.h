/* The totals of a run, and the three ways to tell them. */
#pragma once

#include "array.h"
#include "output.h"
#include "result.h"

#include <jansson.h>

typedef struct {
    size_t documents, failed, no_target, current, skipped, bytes;
    bool incomplete; /* some document's output is missing or cut short */
    double seconds;
    bool keeps_names;                    /* set this for a report */
    Array failed_names, no_target_names; /* each ended by NUL */
} Summary;

void summary_add(Summary *summary, const Result *result);
void summary_free(Summary *summary);

/* Says what a batch passed over or failed at, if anything. */
void summary_warn(const Summary *summary);

/* --stats. `statistics` are the library's. */
void summary_print(const Summary *summary, const json_t *statistics);

/* --report. Says why and returns false if it cannot be written. */
bool summary_report(const Summary *summary, const json_t *statistics, Output *output);
