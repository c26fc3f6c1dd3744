/* Holds the Selector's results against libxml2's XPath, on random expressions and documents. */
#pragma once

#include "support/generate.h"

/* Makes a target, a part and a document, and runs them as a stream, in pieces of two sizes, and on
 * a tree of the whole document. If all agree with libxml2 it returns true and adds the number of
 * matches to `*matches`. Otherwise it describes the case in `why`. */
bool xpath_case_agrees(Dice *dice, size_t *matches, Buffer *why);
