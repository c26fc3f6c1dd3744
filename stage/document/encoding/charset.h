/* What is known of an encoding other than UTF-8: how to read it, and what can be written in it.
 * That is slow to find out, so a CharsetCache keeps it from one document to the next. */
#pragma once

#include "base/convert.h"
#include "base/vector.h"
#include "document/encoding/detect.h"
#include "document/encoding/shift_state.h"
#include "document/repertoire.h"

typedef enum {
    CHARSET_SINGLE_BYTE,
    CHARSET_MULTI_BYTE, /* with no state */
    CHARSET_UTF16,
    CHARSET_UTF32,
    CHARSET_STATEFUL
} CharsetKind;

typedef enum {
    CODE_UNKNOWN, /* not yet looked up */
    CODE_VALID,
    CODE_FOREIGN, /* it has a reading, but only in a wider encoding than the declared one */
    CODE_INVALID, /* it reads as U+FFFD */
    CODE_PARTIAL  /* more bytes must follow */
} CodeStatus;

/* The bytes of one character, and how they read. A few codes stand for two characters. */
typedef struct {
    char text[13]; /* in UTF-8 */
    uint8_t text_size, size;
    uint8_t status; /* a CodeStatus */
} CharCode;

typedef struct {
    EncodingChoice choice;
    const char *icu_name;
    CharsetKind kind;
    ShiftStyle shifts;
    bool is_big_endian;
    bool keeps_ascii; /* each byte below 0x80 that starts a character is that ASCII character */

    UConverter *reader;
    CharCode singles[256]; /* for the single-byte and multi-byte kinds */
    CharCode *pairs;       /* by their first two bytes, filled as they are met */

    Conversion writer; /* from UTF-8 */
    uint8_t *byte_of;  /* for the single-byte kind: by character, filled as they are met; or 0 */
    Repertoire writable_chars; /* zeroed until charset_writable_chars has made it */
} Charset;

typedef VECTOR(Charset *) CharsetCache;

/* The result is valid until the next call. NULL if memory ran out. */
Charset *charset_cache_find(CharsetCache *cache, const EncodingChoice *choice);
void charset_cache_free(CharsetCache *cache);

/* The characters on whose bytes the document's readers agree. NULL if memory ran out. */
const Repertoire *charset_writable_chars(Charset *charset);

/* Adds `text`, which is UTF-8, to `out`. False if the charset lacks one of its characters. */
bool charset_encode(Charset *charset, Slice text, Buffer *out);

/* The code that `bytes` start with, in a single-byte or multi-byte charset. It is CODE_PARTIAL only
 * if `bytes` end inside it. An invalid code never takes in a later byte that is ASCII. */
CharCode charset_look_up(Charset *charset, Slice bytes);

/* How two bytes read in an ISO 2022 charset, once ESC $ B has chosen JIS X 0208. */
const CharCode *charset_look_up_jis(Charset *charset, char first, char second);

/* `size` bytes that read as `character`, or as U+FFFD if the status is CODE_INVALID. */
CharCode char_code_init(CodeStatus status, size_t size, uint32_t character);
