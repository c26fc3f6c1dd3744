/* A table's bytes as a moving window of valid UTF-8.
 *
 * The window never ends inside a character or between CR and LF, and the text's last line always
 * has a line end. A byte order mark is dropped, and overrules the configured encoding. */
#pragma once

#include "base/convert.h"
#include "base/simd/marks.h"
#include "source/bytes.h"

typedef struct {
    ByteSource source;
    Error *error;
    const char *encoding;
    bool converts; /* false for UTF-8, which is only checked */
    Conversion conversion;
    Buffer raw;     /* bytes that have been read but not yet converted */
    Buffer text;    /* the window, and after it the few bytes that are not ready */
    size_t ready;   /* the size of the window */
    bool line_open; /* the text so far stops in the middle of a line */
    bool ended;     /* the window reaches the end of the text, or the first invalid byte */
    bool broken;    /* what follows the window is not in the encoding */
    bool suits_xml; /* it is known that XML can hold every character so far */
    Marker *marker; /* the XML scanner's SIMD classifier, used here to validate UTF-8 */
    VECTOR(Marks) marks;
} Decoder;

/* Reads the first window. Fails on an empty file, and on one that is known not to be CSV. Call
 * decoder_close even if this fails. */
bool decoder_open(Decoder *decoder, ByteSource source, const Setting *encoding, Error *error);

/* Valid until the decoder next advances. BLOCK bytes may be read past its end. */
static inline Slice decoder_window(const Decoder *decoder) {
    return buffer_part(&decoder->text, 0, decoder->ready);
}

/* Drops the window's first `used` bytes and, unless it has `ended`, adds more at its end. */
bool decoder_advance(Decoder *decoder, size_t used);

/* Call after the last window is used up. Fails, at `line`, if invalid bytes ended the text. */
bool decoder_check_end(const Decoder *decoder, size_t line);

void decoder_close(Decoder *decoder);
