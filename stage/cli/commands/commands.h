/* The commands that main.c chooses among. Each prints its own error messages.
 *
 * An _accepts function checks the operands before any table is loaded, and returns false on a usage
 * error. A _run function does the work; main checks that what it printed to stdout was written. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* The program's exit status. */
typedef enum {
    STATUS_DONE,
    STATUS_FAILED, /* a document or the output failed, or `get` missed */
    STATUS_REFUSED /* the usage, the configuration or a table is wrong */
} Status;

bool enrich_accepts(const Arguments *arguments);
/* Sets up signals, which must be done before loading a table can start a thread. */
void enrich_prepare(const Arguments *arguments);
Status enrich_run(const Arguments *arguments, xmlenrich_stage *stage);

/* `check` and `compile`. */
bool check_accepts(const Arguments *arguments);
Status check_run(const Arguments *arguments, xmlenrich_stage *stage);

bool get_accepts(const Arguments *arguments);
Status get_run(const Arguments *arguments, xmlenrich_stage *stage);

/* `import` and `sql`, which load no table. */
bool import_sql_accepts(const Arguments *arguments);
Status import_sql_run(const Arguments *arguments, const xmlenrich_options *options);
