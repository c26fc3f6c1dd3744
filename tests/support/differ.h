/* Compares the scanner, on each instruction set, with libxml2. The fuzzer uses this too. */
#pragma once

#include "base/slice.h"

/* Returns what differs in verdict or output, or NULL. `choice` picks the lookups and the sizes of
 * the pieces. Its stages stay open for the next call, so it is for one thread. */
const char *engines_differ(Slice document, unsigned choice);

/* The same for lenient reading, which must also equal strict reading on a well-formed document,
 * change only the edits, and give well-formed rejects. */
const char *lenient_reading_differs(Slice document, unsigned choice);
