/* What the command prints on standard error: one line a message, safe to show on a terminal. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Prints "xmlenrich: file: text". `file` may be NULL. */
__attribute__((format(printf, 2, 3))) void log_message(const char *file, const char *format, ...);

/* Each prints a message and is false, so that a function can `return FAIL_USAGE(...)`. */
#define FAIL_COMMAND(...) (log_message(NULL, __VA_ARGS__), error_raised())
#define FAIL_USAGE(...) FAIL_COMMAND(__VA_ARGS__)
#define FAIL_NO_MEMORY() FAIL_COMMAND("out of memory")

/* Prints "xmlenrich: file:line:column: message", with as much of the place as is known. */
void log_error(const xmlenrich_error *error);

/* Like log_error, with "warning: " before the message; an xmlenrich_warning_fn with no context.
 * A warning from a batch's worker is held back, to be printed in the order of the documents. */
void log_warning(void *context, const xmlenrich_error *warning);

/* Shows `text` on a terminal's last line, until the next message or status. NULL erases it. */
void log_status(const char *text);

/* Prints `text` with control characters and bytes that are not UTF-8 as \n, \x1B and the like. */
void print_escaped(FILE *stream, const char *text);
