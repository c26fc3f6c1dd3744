/* The three ways to tell the totals of a run. */
#pragma once

#include "batch/totals.h"
#include "io/output.h"

#include <jansson.h>

typedef struct {
    const BatchTotals *totals;
    json_t *statistics; /* the library's */
    double seconds;
} Summary;

/* Says what a batch passed over or failed at, if anything. */
void summary_warn(const BatchTotals *totals);

/* --stats. */
void summary_print(const Summary *summary);

/* --report. If it fails, it has said why or `output` is broken. */
bool summary_report(const Summary *summary, Output *output);
