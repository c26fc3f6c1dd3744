/* Reporting on a run: the closing warnings, --stats and --report. Also what `check` shares with
 * those: reading the library's statistics, which are JSON. */
#pragma once

#include "batch/report_json.h"
#include "io/output.h"

#include <jansson.h>

/* The caller releases the result. On failure, prints a message and returns NULL. */
json_t *read_statistics(xmlenrich_stage *stage);

/* The integer field `name` of `object`, or 0 if there is none. */
size_t count_in(const json_t *object, const char *name);

/* Prints a JSON string through print_escaped, and nothing for any other value. */
void print_string(FILE *stream, const json_t *string);

typedef struct {
    char text[32];
} SizeText;

/* Such as "1.5 MiB". */
SizeText format_size(double bytes);

/* Prints how many documents were skipped, had no target or failed, if any. */
void summary_warn(const BatchTotals *totals);

/* Prints the text of --stats to standard error. */
void summary_print(const Summary *summary);

/* Writes the JSON of --report. On failure, a message was printed or `output->broken` is set. */
bool summary_report(const Summary *summary, Output *output);
