/* Telling whether keys that were spelt under one version of Unicode can be found under another.
 * Unicode never changes how an assigned character is normalised or folded. So only a character that
 * one of the two versions lacks can matter, and only if the other would do something with it. */
#pragma once

#include "config/config.h"

#include <jansson.h>

/* The set of characters beyond ASCII that a table's keys hold. Empty when zeroed. */
typedef struct {
    unsigned char *bits; /* one for each code point */
} KeyCharacters;

/* False if memory ran out. */
bool key_characters_add(KeyCharacters *characters, Slice key);
void key_characters_free(KeyCharacters *characters);

/* Adds `unicode`, `unicodeNeeded` and `unassigned` to `manifest`. False if memory ran out. */
bool key_characters_describe(const KeyCharacters *characters, const LookupSpec *lookup,
                             json_t *manifest);

/* Fails if this program's Unicode might spell some key of the table otherwise. */
bool key_characters_check(const json_t *manifest, const LookupSpec *lookup, Error *error);
