/* What the command says on standard error: one line a message, safe to show on a terminal. */
#pragma once

#include "xmlenrich.h"

#include <stdio.h>

/* Says "xmlenrich: file: text". `file` may be NULL. */
__attribute__((format(printf, 2, 3))) void log_message(const char *file, const char *format, ...);

/* Says it and is false, so that a function can `return FAIL_COMMAND(...)`. */
#define FAIL_COMMAND(...) (log_message(__VA_ARGS__), said())
#define FAIL_USAGE(...) FAIL_COMMAND(NULL, __VA_ARGS__)

static inline bool said(void) {
    return false;
}

/* Says "xmlenrich: file:line:column: message", with as much of the place as is known. */
void log_error(const xmlenrich_error *error);

/* The same with "warning: " before the message. An xmlenrich_warning_fn that needs no context.
 * From a thread that is at work on a document, it is shown in that document's turn. */
void log_warning(void *context, const xmlenrich_error *warning);

/* Shows `text` on a terminal's last line, until the next message or status. NULL erases it. */
void log_status(const char *text);

/* Prints `text` with control characters and bytes that are not UTF-8 as \n, \x1B and the like. */
void print_escaped(FILE *stream, const char *text);
