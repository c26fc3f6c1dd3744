/* The report of a batch, as JSON. */
#pragma once

#include "batch/totals.h"

#include <jansson.h>

typedef struct {
    const BatchTotals *totals;
    json_t *statistics; /* from report_read_statistics */
    double seconds;
} Summary;

/* The stage's statistics, which the caller releases; NULL on failure. */
json_t *report_read_statistics(xmlenrich_stage *stage, Error *error);

/* Adds the report to `text`, with a line end after it. False if memory ran out. */
bool report_write_json(const Summary *summary, Buffer *text);
