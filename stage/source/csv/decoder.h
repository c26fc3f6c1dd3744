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
    Buffer raw;     /* bytes on their way to the conversion */
    Buffer text;    /* the window, and after it the few bytes that are not ready */
    size_t ready;   /* the size of the window */
    bool line_open; /* the text so far stops in the middle of a line */
    bool ended;     /* no more will come */
    bool broken;    /* what follows the window is not in the encoding */
    bool suits_xml; /* it is known that XML can hold every character so far */
    Marker *marker;
    VECTOR(Marks) marks;
} Decoder;

static inline bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* Reads the first window. Refuses no bytes at all, and files that are known not to be CSV. Close
 * the decoder either way. */
bool decoder_open(Decoder *decoder, ByteSource source, const Setting *encoding, Error *error);

/* Valid until the decoder next advances. */
static inline Slice decoder_window(const Decoder *decoder) {
    return buffer_part(&decoder->text, 0, decoder->ready);
}

/* Drops the window's first `used` bytes and, unless it has `ended`, adds more at its end. */
bool decoder_advance(Decoder *decoder, size_t used);

/* For a reader that has used up an ended window and is on `line`: fails if that was not all. */
bool decoder_check_end(const Decoder *decoder, size_t line);

void decoder_close(Decoder *decoder);
