/* XML's rule that no attribute's name stands twice in a tag, where libxml2 does not apply it. */
#pragma once

#include <libxml/parser.h>
#include <stdbool.h>

/* Call this from a startElementNs callback, during an XmlErrorCapture. If the tag that `parser` has
 * just read breaks the rule, or memory runs out, it raises an error, stops the parser and returns
 * false. */
bool unique_attributes_check(xmlParserCtxt *parser);
