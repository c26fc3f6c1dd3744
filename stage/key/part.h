/* Spelling one part of a key, by its type and its kind of match. Only key.c calls these. */
#pragma once

#include "key/key.h"

/* Opens what the part's `spec` needs on the keyer's side. */
bool part_open(KeyBuilder *key_builder, KeyPart *part, Error *error);

typedef enum {
    PART_MADE,
    PART_EMPTY,
    PART_UNPARSED,
    PART_UNKNOWN,  /* it holds an entity whose text is unknown */
    PART_AMBIGUOUS /* it is one number in XML's form, and another in the table's locale */
} PartOutcome;

/* Appends the part to the keyer's scratch. `text` has been trimmed. */
PartOutcome part_add(KeyBuilder *key_builder, KeyPart *part, Slice text);

/* Which end of its day, month or year a date with no time is taken for. */
typedef enum { EDGE_OPENING, EDGE_CLOSING } Edge;

/* The same as part_add for a value in a range, which is not empty. */
PartOutcome part_add_ordered(KeyBuilder *key_builder, KeyPart *part, Slice text, Edge edge);

/* These say why `text` had that outcome, with the settings of the keyer's side. They are false. */
bool part_fail_unparsed(const KeyBuilder *key_builder, const KeyPart *part, Slice text,
                        Error *error);
bool part_fail_ambiguous(const KeyPart *part, Slice text, Error *error);

/* Whether it holds unknown text, or what stands between parts. */
bool text_is_unmatchable(Slice text);

/* The TextForm in which the lookup compares text. */
unsigned key_form_of(const KeyBuilder *key_builder, const KeySpec *key);
