/* A document's own encoding: into UTF-8 on the way in, and back on the way out. */
#pragma once

#include "base/convert.h"
#include "base/sink.h"
#include "base/vector.h"
#include "document/window.h"

#include <unicode/uset.h>

enum { LONGEST_ENCODING = 64 };

typedef struct {
    char name[LONGEST_ENCODING];
    USet *repertoire;
} KnownEncoding;

/* Zero it, set the fields down to `read_only`, and reset it before each document. */
typedef struct {
    const char *forced; /* the encoding to use whatever the document says, or NULL */
    Sink decoded;       /* gets the input in UTF-8, byte order mark included */
    Window *window;     /* where that ends up, to give errors a place */
    Sink output;
    bool read_only; /* then nothing is written, and bytes need not come back the same */

    const USet *repertoire; /* the characters that the encoding has; NULL for all */
    char name[LONGEST_ENCODING];
    VECTOR(KnownEncoding) known; /* from earlier documents, since a repertoire is slow to make */
    bool decided, converts;
    Buffer head; /* the first bytes, until they tell the encoding */
    Conversion in, back, out;
    Buffer text, unchecked, returned, encoded;
} Codec;

void codec_reset(Codec *codec);
void codec_free(Codec *codec);

/* Fails at bytes that are not in the encoding, or that would not come back the same. */
bool codec_decode(Codec *codec, Slice bytes, bool last);

bool codec_encode(Codec *codec, Slice text, bool last);
