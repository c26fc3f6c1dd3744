/* Choosing the encoding that a document is read in. */
#pragma once

#include "document/document.h"
#include "document/encoding/web_encodings.h"

enum { MAX_ENCODING_SIZE = 64 };

typedef struct {
    char name[MAX_ENCODING_SIZE]; /* ICU knows it, unless there is `web` */
    const WebEncoding *web;       /* if the bytes are to be read as browsers read them */
    bool is_widened;              /* US-ASCII or ISO-8859-1, read with the bytes of windows-1252 */
    bool is_guessed;              /* nothing declares it, so other readers may guess otherwise */
} EncodingChoice;

typedef enum { DETECTION_FAILED, DETECTION_NEEDS_MORE, DETECTION_DONE } Detection;

/* Fills `choice` by the rules of the document's format. `forced` (or NULL) outranks a byte order
 * mark, that the document's `charset`, and that a declaration. `whole` says that `head` is all
 * there is, as it must be for HTML. Errors have no place. */
Detection detect_encoding(const Document *document, Slice head, bool whole, const char *forced,
                          EncodingChoice *choice);

bool encoding_is_utf8(const char *name);
