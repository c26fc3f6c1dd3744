/* The encodings of the WHATWG Encoding standard, which are all that browsers know. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* A byte that browsers read otherwise than ICU does. U+FFFD means that it is not valid. */
typedef struct {
    uint8_t byte;
    uint16_t character;
} ByteCorrection;

typedef struct {
    const char *name;       /* in the standard */
    const char *icu_name;   /* of the converter that comes nearest */
    const char *iconv_name; /* if not `icu_name`: a part on which all readers agree, for new text */
    const char *labels;     /* each is followed by a space */
    const ByteCorrection *corrections; /* ends with a zero byte; may be NULL */
    bool is_unreadable;                /* browsers refuse to read a page that has such a label */
} WebEncoding;

/* Ignores case, and white space around `label`. NULL if the standard has no such label. */
const WebEncoding *web_encoding_of_label(Slice label);

/* White space as the standards of the web define it. */
static inline bool is_web_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' || byte == '\f';
}
