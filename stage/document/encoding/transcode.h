/* Converts a document from its own encoding into UTF-8 for reading, and back for writing. */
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

typedef struct {
    const char *forced; /* the encoding to use whatever the document says; or NULL */
    Sink decoded;       /* gets the input in UTF-8, byte order mark included */
    Window *window;     /* that `decoded` fills; gives errors their place */
    Sink output; /* has no `write` for a table, whose bytes need not convert back unchanged */

    const USet *writable_chars; /* the characters that the encoding has; NULL for all */
    char name[MAX_ENCODING_SIZE];
    VECTOR(KnownEncoding)
    known;                      /* from earlier documents, since `writable_chars` is slow to make */
    bool decided, converts;     /* the encoding is known; and it is not UTF-8 */
    Buffer head;                /* the first bytes, until they tell the encoding */
    Conversion in, back, out;   /* `back` checks that the input survives the round trip */
    Buffer text, encoded;       /* the latest results of `in` and `out` */
    Buffer unchecked, returned; /* input, and results of `back`, still to be compared */
} Transcoder;

void transcoder_init(Transcoder *transcoder, Sink decoded, Window *window, Sink output);
void transcoder_free(Transcoder *transcoder);

/* Call this between documents. `forced` may be NULL. */
void transcoder_reset(Transcoder *transcoder, const char *forced);

/* Fails at bytes that are not in the encoding, or that would not convert back unchanged. */
bool transcoder_decode(Transcoder *transcoder, Slice bytes, bool last);

bool transcoder_encode(Transcoder *transcoder, Slice text, bool last);
