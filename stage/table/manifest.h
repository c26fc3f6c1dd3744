/* What a table file says of itself, as JSON; docs/table-file.md has the format. */
#pragma once

#include "source/source.h"

#include <jansson.h>

enum { FORMAT_VERSION = 1 };

/* The version, the lookup's settings, and its source's files as they are now. NULL on failure. */
json_t *manifest_new(const LookupSpec *lookup, Error *error);

/* Fails, saying to compile again, unless the manifest fits the lookup and its source. */
bool manifest_check(const json_t *manifest, const LookupSpec *lookup, Error *error);
