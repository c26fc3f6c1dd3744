/* Text that is safe to show. */
#pragma once

#include "base/sink.h"

/* Writes `text` with control characters and bytes that are not UTF-8 as \n, \x1B and the like, and
 * invisible characters as <U+200B> and the like. `sink` must not fail. */
void escape_for_display(const char *text, Sink sink);
