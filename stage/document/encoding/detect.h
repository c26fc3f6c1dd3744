/* Telling a document's encoding from its first bytes. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

typedef enum { DETECTION_FAILED, DETECTION_NEEDS_MORE, DETECTION_DONE } Detection;

/* Fills `name` with a known encoding. A byte order mark outranks the declaration, and `forced`
 * (or NULL) outranks both. `whole` says that `head` is all there is. Errors have no place. */
Detection detect_encoding(Slice head, bool whole, const char *forced, char *name, size_t size,
                          Error *error);

bool encoding_is_utf8(const char *name);
