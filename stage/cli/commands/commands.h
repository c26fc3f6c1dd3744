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

bool serve_accepts(const Arguments *arguments);
void serve_prepare(const Arguments *arguments);
Status serve_run(const Arguments *arguments, xmlenrich_stage *stage);
/* The stage's warning callback, whose context is the Arguments. */
void serve_warn(void *arguments, const xmlenrich_error *warning);
/* N if the option is --limit body=N, which is the service's and not the library's; or NULL. */
const char *serve_body_limit(const GivenOption *given);

/* `import` and `sql`, which load no table. */
bool import_sql_accepts(const Arguments *arguments);
Status import_sql_run(const Arguments *arguments, const xmlenrich_options *options);
