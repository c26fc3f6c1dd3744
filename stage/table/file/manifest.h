/* A compiled table's manifest: the settings that made it, as JSON. See docs/compiled-tables.md. */
#pragma once

#include "config/index_type.h"
#include "source/source.h"

#include <jansson.h>

/* The members that the lookup's configuration decides. NULL on failure. */
json_t *manifest_new(const LookupSpec *lookup, Error *error);

/* Fails unless `manifest` agrees with manifest_new for the lookup. `version` is the format's. */
bool manifest_check(const json_t *manifest, uint32_t version, const LookupSpec *lookup,
                    Error *error);

/* Fails unless two lookups that name one tableFile would store the same table in it. */
bool manifest_check_sharing(const LookupSpec *first, const LookupSpec *second, Error *error);
