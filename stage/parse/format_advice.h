/* Tells someone whose document is not well-formed which other format may read it. */
#pragma once

#include "parse/libxml2/push_parser.h"

/* Adds to the message of the error at which `push_parser` has stopped, if there is any advice. */
void format_advice_add(const PushParser *push_parser, const Selector *selector);
