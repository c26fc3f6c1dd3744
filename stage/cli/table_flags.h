/* Turning -t, and the flags that go with it, into the XML of a configuration with one lookup. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* Adds that configuration to `options`. On failure, prints a message and returns false. */
bool table_flags_add(const Arguments *arguments, xmlenrich_options *options);
