/* A document in UTF-8 with its history, for people to look at: what edits have added and removed,
 * and the start tags whose keys missed. The passes' edits are applied one pass after another. */
#pragma once

#include "document/edits.h"

#include <stdint.h>

typedef enum { SPAN_KEPT, SPAN_ADDED, SPAN_REMOVED } SpanKind;

typedef struct {
    char byte;
    uint8_t kind;  /* a SpanKind */
    uint32_t miss; /* 0, or 1 + the number of the miss at the tag that this byte is part of */
} MarkedByte;

/* A zeroed MarkedText is empty. Running out of memory sets `failed`. */
typedef struct {
    VECTOR(MarkedByte) bytes;
    bool failed;
} MarkedText;

typedef struct {
    size_t offset; /* of the target's start tag, in the text as it now stands */
    uint32_t number;
} MissPlace;

typedef VECTOR(MissPlace) MissPlaces;

void marked_text_add(MarkedText *text, Slice bytes, SpanKind kind);

/* Marks the misses of one pass, which this sorts, and then makes the edits of that pass. */
void marked_text_apply(MarkedText *text, MissPlaces *misses, const EditList *edits);

/* Whether the bytes that are not removed are `expected`. */
bool marked_text_is(const MarkedText *text, Slice expected);

/* Appends a JSON list of objects, each with a `kind`, a `text` and perhaps the number of a `miss`.
 */
void marked_text_add_json(const MarkedText *text, Buffer *json);
