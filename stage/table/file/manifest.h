/* The settings with which a compiled table was made, as JSON; docs/table-file.md has the members.
 */
#pragma once

#include "source/source.h"

#include <jansson.h>

/* How a key is searched for among the stored ones. */
typedef enum { SEARCH_EXACT, SEARCH_LONGEST_PREFIX } KeySearch;

KeySearch key_search_for(const LookupSpec *lookup);

/* The members that the lookup's configuration decides. NULL on failure. */
json_t *manifest_new(const LookupSpec *lookup, Error *error);

/* Fails, saying to compile again, unless those members fit the lookup. `version` is the format's.
 */
bool manifest_check(const json_t *manifest, uint32_t version, const LookupSpec *lookup,
                    Error *error);
