/* Giving each -t, and the flags that go with it, to the library as a lookup. On failure, each
 * function prints a message and returns false. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

bool table_flags_add(const Arguments *arguments, xmlenrich_options *options);

/* Also prints the lookups to standard output, as a configuration. */
bool table_flags_print(const Arguments *arguments, xmlenrich_options *options);
