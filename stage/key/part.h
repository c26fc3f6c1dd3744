/* Spelling one part of a key, by its type and its kind of match. Only key.c calls these. */
#pragma once

#include "key/key.h"

/* Opens the ICU objects that `part->spec` needs on the builder's side. */
bool part_open(KeyBuilder *builder, KeyPart *part, Error *error);

typedef enum {
    PART_MADE,
    PART_EMPTY,
    PART_UNPARSED,
    PART_UNKNOWN,  /* the text holds an entity whose text is unknown */
    PART_AMBIGUOUS /* the text is one number in XML's form, and another in the table's locale */
} PartResult;

/* Appends the key of `text`, which has been trimmed, to `builder->scratch`. */
PartResult part_add(KeyBuilder *builder, KeyPart *part, Slice text);

/* Which end of its day, month or year a date with no time is taken for. */
typedef enum { EDGE_OPENING, EDGE_CLOSING } DateEdge;

/* Like part_add, but appends a sort key, for a range. `text` is not empty. */
PartResult part_add_ordered(KeyBuilder *builder, KeyPart *part, Slice text, DateEdge edge);

/* These fill `error` for PART_UNPARSED and PART_AMBIGUOUS, and return false. */
bool part_fail_unparsed(const KeyBuilder *builder, const KeyPart *part, Slice text, Error *error);
bool part_fail_ambiguous(const KeyPart *part, Slice text, Error *error);

/* Whether `text` holds UNKNOWN_TEXT or KEY_SEPARATOR. */
bool text_is_unmatchable(Slice text);

/* The TextForm in which the lookup compares text. */
unsigned key_form_of(const KeyBuilder *builder, const KeySpec *key);
