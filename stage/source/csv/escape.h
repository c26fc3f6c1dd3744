/* Escapes such as \" and \t, as database dumps write them. */
#pragma once

#include "base/buffer.h"

/* Appends what the text of a cell stands for. `quote` is doubled in that text, unless it is a byte
 * that the text lacks. */
void escape_add_decoded(Buffer *out, Slice text, char escape, char quote, Slice separator);

/* Whether `text` has a backslash that no dump would write, such as those of C:\dir. */
bool escape_has_plain_backslash(Slice text);
