/* Recognises a file that is not CSV by how it starts. A kind is returned as words for a message,
 * with advice on what to do; NULL if the file is of no known kind. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* In a kind, FILE stands for the file's name, and {rows} and {query} for those settings. */
#define CONVERT_TO_XLSX "; convert it with: soffice --headless --convert-to xlsx FILE"

/* Refuses the table `file` as being of this kind, unless that is NULL. */
bool file_kind_check(const char *kind, const char *file, Error *error);

/* `head` is the file's first bytes. */
const char *file_kind_by_signature(Slice head);

/* Whether `head` is no text in UTF-8, UTF-16 or an encoding of single bytes. */
bool file_is_binary(Slice head);

/* Recognises XML and HTML. `text` is the file's first characters, in UTF-8. */
const char *file_kind_by_text(Slice text);
