/* Makes random XPath from all of the grammar, and documents for it to select from. */
#pragma once

#include "support/generate.h"

/* The prefix p is to be bound to this. No document has a default namespace. */
#define GRAMMAR_URI "urn:p"

void grammar_add_target(Dice *dice, Buffer *out);
void grammar_add_part(Dice *dice, Buffer *out);
void grammar_add_document(Dice *dice, Buffer *out);
