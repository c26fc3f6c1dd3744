/* Recognises a file that is not CSV by how it starts. A kind is returned as words for a message,
 * with advice on what to do; NULL if the file is of no known kind. */
#pragma once

#include "base/slice.h"

/* `head` is the file's first bytes. */
const char *file_kind_by_signature(Slice head);

/* Whether `head` is no text in UTF-8, UTF-16 or an encoding of single bytes. */
bool file_is_binary(Slice head);

/* Recognises JSON, XML and HTML. `text` is the file's first characters, in UTF-8. */
const char *file_kind_by_text(Slice text);
