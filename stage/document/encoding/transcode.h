/* A document's own encoding: into UTF-8 on the way in, and back on the way out. */
#pragma once

#include "base/convert.h"
#include "base/sink.h"
#include "base/vector.h"
#include "document/window.h"

#include <unicode/uset.h>

enum { MAX_ENCODING_SIZE = 64 };

typedef struct {
    char name[MAX_ENCODING_SIZE];
    USet *writable_chars;
} KnownEncoding;

/* Zero it, set the fields down to `read_only`, and reset it before each document. */
typedef struct {
    const char *forced; /* the encoding to use whatever the document says, or NULL */
    Sink decoded;       /* gets the input in UTF-8, byte order mark included */
    Window *window;     /* where that ends up, to give errors a place */
    Sink output;
    bool read_only; /* then nothing is written, and bytes need not come back the same */

    const USet *writable_chars; /* the characters that the encoding has; NULL for all */
    char name[MAX_ENCODING_SIZE];
    VECTOR(KnownEncoding) known; /* from earlier documents, since a repertoire is slow to make */
    bool decided, converts;
    Buffer head; /* the first bytes, until they tell the encoding */
    Conversion in, back, out;
    Buffer text, unchecked, returned, encoded;
} Transcoder;

void transcoder_reset(Transcoder *transcoder);
void transcoder_free(Transcoder *transcoder);

/* Fails at bytes that are not in the encoding, or that would not come back the same. */
bool transcoder_decode(Transcoder *transcoder, Slice bytes, bool last);

bool transcoder_encode(Transcoder *transcoder, Slice text, bool last);
