/* Making a compiled table. */
#pragma once

#include "table/loaded_source.h"

/* Reads the lookup's source and replaces its compiled table, wholly or not at all. */
bool compiled_write(const LookupSpec *lookup, const LoadOptions *load_options, Error *error);
