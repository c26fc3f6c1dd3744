/* An XPath function that spells a number as XPath's string() should: with no exponent. */
#pragma once

#include <libxml/xpath.h>

void number_text(xmlXPathParserContext *parser, int argument_count);
