/* The -t form, which is short for a configuration with one lookup. */
#pragma once

#include "cli/arguments.h"
#include "xmlenrich.h"

/* Adds that configuration to `options`. Says why and returns false if it cannot. */
bool table_flags_add(const Arguments *arguments, xmlenrich_options *options);
