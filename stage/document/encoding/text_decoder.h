/* Decodes a document's bytes into UTF-8, and notes which bytes gave which text. */
#pragma once

#include "document/encoding/charset.h"

/* `count` codes in a row, each of `size` bytes that read as `text_size` bytes of UTF-8. A shift
 * sequence has no text. */
typedef struct {
    uint16_t count;
    uint8_t size, text_size;
} CodeRun;

typedef VECTOR(CodeRun) CodeRuns;

typedef struct {
    Charset *charset;
    bool forgives;   /* invalid bytes read as U+FFFD, and do not stop the decoder */
    size_t forgiven; /* how many bytes so far were invalid, or of a wider encoding */
    Buffer text;     /* what has been decoded; its `failed` stands for `runs` too */
    CodeRuns runs;   /* the owner takes from both as it likes */

    /* For a stateful charset. The converter is kept for the next document. */
    UConverter *converter;
    char converter_name[MAX_ENCODING_SIZE];
    ShiftState state;
    size_t unread; /* bytes that the converter has taken, but has given no text for yet */
    UChar lead;    /* the first half of a surrogate pair, if the second is still to come; or 0 */
    bool follows_shift;
    bool is_in_jis; /* nothing but whole codes of JIS X 0208 has come since ESC $ B */
} TextDecoder;

/* Starts a document. A zeroed decoder may be reset. False if memory ran out. */
bool text_decoder_reset(TextDecoder *decoder, Charset *charset, bool forgives);
void text_decoder_free(TextDecoder *decoder);

/* Takes `*bytes`, but may leave the start of a code unless they are the `last`; give that again
 * with the next bytes. False at invalid bytes that are not forgiven. Check `text.failed` too. */
bool text_decoder_run(TextDecoder *decoder, Slice *bytes, bool last);
