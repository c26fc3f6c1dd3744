/* Knowing a file that is not CSV by how it starts.
 *
 * A kind is given as words for a message, with what to do about it; NULL if none is known. */
#pragma once

#include "base/slice.h"

/* `head` is the file's first bytes. */
const char *file_kind_by_signature(Slice head);

/* Whether `head` is no text in UTF-8, UTF-16 or an encoding of single bytes. */
bool file_is_binary(Slice head);

/* JSON, XML or HTML. `text` is the file's first characters, in UTF-8. */
const char *file_kind_by_text(Slice text);
