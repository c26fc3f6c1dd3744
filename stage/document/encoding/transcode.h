/* A Transcoder decodes a document into UTF-8 for a parser, and holds the document's own bytes until
 * the Splicer says what becomes of their text. Bytes whose text is kept are copied, and only new
 * text is encoded. A document in UTF-8 just passes through. */
#pragma once

#include "document/encoding/encoded_output.h"
#include "document/window.h"

typedef struct Transcoder {
    const char *forced; /* the encoding to use whatever the document says; or NULL */
    Sink decoded;       /* gets the input in UTF-8, byte order mark included */
    Window *window;     /* that `decoded` fills; gives errors their place */
    Sink output;        /* has no `write` if the document is only read */
    /* If the input is another Transcoder's output: that one, whose encoding this one takes. */
    const struct Transcoder *leader;

    const Repertoire *writable_chars; /* NULL if new text may have any character as it is */
    char name[MAX_ENCODING_SIZE];
    bool decided, converts; /* the encoding is known; and it is not UTF-8 */
    CharsetCache charsets;
    Repertoire ascii; /* zeroed until it is needed */
    size_t retry_at;  /* the size that `bytes` must reach before the encoding is sought again */

    Buffer bytes;        /* input: at first until it tells the encoding, then until it is spliced */
    size_t taken, read;  /* offsets in `bytes`: how far they are spliced, and how far decoded */
    TextDecoder decoder; /* its `runs` describe `bytes` from `taken` on, */
    size_t next_run;     /* starting with this one */
    size_t partial;      /* how much of the text of the code at `taken` is spliced already */
    size_t edited_at;    /* the offset in the window of the latest edit */
    EncodedOutput encoded;
} Transcoder;

void transcoder_init(Transcoder *transcoder, Sink decoded, Window *window, Sink output);
void transcoder_free(Transcoder *transcoder);

/* Call this between documents. `forced` may be NULL. */
void transcoder_reset(Transcoder *transcoder, const char *forced);

/* Bytes that are not in the encoding fail strict XML, and otherwise read as U+FFFD. UTF-8 is not
 * checked here. An HTML page must come in one call. */
bool transcoder_decode(Transcoder *transcoder, Slice bytes, bool last);

/* How many bytes of the document so far were not in its encoding. */
static inline size_t transcoder_forgiven(const Transcoder *transcoder) {
    return transcoder->converts ? transcoder->decoder.forgiven : 0;
}

/* Whether all input has been spliced and written, and later bytes read the same whatever came. */
static inline bool transcoder_is_at_rest(const Transcoder *transcoder) {
    return transcoder->decided &&
           (!transcoder->converts ||
            (transcoder->decoder.charset->kind != CHARSET_STATEFUL &&
             transcoder->taken == transcoder->bytes.size &&
             transcoder->encoded.unchecked.size + transcoder->encoded.expected.size == 0));
}

/* Whether a character of ASCII is its own byte and then a zero. */
static inline bool transcoder_ends_in_zero(const Transcoder *transcoder) {
    return transcoder->converts && transcoder->decoder.charset->kind == CHARSET_UTF16 &&
           !transcoder->decoder.charset->is_big_endian;
}

/* While `converts`, all decoded text must be given back in order, either to transcoder_keep or as
 * the text that transcoder_replace removes. `old` lies in the window. */
bool transcoder_keep(Transcoder *transcoder, Slice old);
bool transcoder_replace(Transcoder *transcoder, Slice old, Slice text);

/* Writes what those two have gathered. Call it with `last` once the whole document is spliced. */
bool transcoder_flush(Transcoder *transcoder, bool last);
