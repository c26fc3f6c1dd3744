/* Reading the library's statistics, and putting them into words. */
#pragma once

#include "xmlenrich.h"

#include "batch/totals.h"
#include "io/output.h"
#include <jansson.h>

/* Says why and returns NULL if it fails. */
json_t *read_statistics(xmlenrich_stage *stage);

/* A field of those, or 0 if it is absent. */
size_t count_in(const json_t *object, const char *name);

/* Prints it safely for a terminal. */
void print_string(FILE *stream, const json_t *string);

typedef struct {
    char text[32];
} Words;

/* Such as "1.5 MiB". */
Words size_in_words(double bytes);

/* The three ways to tell the totals of a run. */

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
