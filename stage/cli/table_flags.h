/* Turning each -t, and the flags that go with it, into a lookup of one configuration. On failure,
 * each function prints a message and returns false. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* Adds that configuration to `options`, which must have their limits already. */
bool table_flags_add(const Arguments *arguments, xmlenrich_options *options);

/* Prints it to standard output, without any connection string that holds a password. */
bool table_flags_print(const Arguments *arguments, const xmlenrich_options *options);
