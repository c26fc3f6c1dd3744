/* What a table file says of itself, as JSON; docs/table-file.md has the format. */
#pragma once

#include "source/source.h"

#include <jansson.h>
#include <stdint.h>

enum { FORMAT_VERSION = 1, ROW_KEY_SIZE = 13, HASH_KEY_SIZE = 9 };

#define MANIFEST_KEY "manifest"

/* The hash under which a key's rows are stored, and the whole of one row's LMDB key. */
uint64_t stored_hash(Slice key);
void stored_key(unsigned char *key, uint64_t hash, uint32_t position);

/* The version, the lookup's settings, and its source's files as they are now. NULL on failure. */
json_t *manifest_new(const LookupSpec *lookup, Error *error);

/* Fails, saying to compile again, unless the manifest fits the lookup and its source. */
bool manifest_check(const json_t *manifest, const LookupSpec *lookup, Error *error);
