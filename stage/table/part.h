/* Spelling one part of a key, by its type and its kind of match. Only key.c calls these. */
#pragma once

#include "table/key.h"

/* Opens what the part's `spec` needs on the keyer's side. */
bool part_open(Keyer *keyer, KeyPart *part, Error *error);

typedef enum { PART_MADE, PART_EMPTY, PART_UNPARSED, PART_UNKNOWN } PartOutcome;

/* Appends the part to the keyer's scratch. `text` has been trimmed. */
PartOutcome part_add(Keyer *keyer, const KeyPart *part, Slice text);

/* The same for a value in a range, which is not empty; false if it does not parse. */
bool part_add_ordered(Keyer *keyer, const KeyPart *part, Slice text);

bool part_fail_unparsed(const Keyer *keyer, const KeyPart *part, Slice text, Error *error);

/* Whether it holds unknown text, or what stands between parts. */
bool text_is_unmatchable(Slice text);

/* The TextForm in which the lookup compares text. */
unsigned key_form_of(const Keyer *keyer, const KeySpec *key);
