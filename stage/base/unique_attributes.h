/* XML's rule that no attribute's name stands twice in a tag, where libxml2 does not apply it. */
#pragma once

#include <libxml/parser.h>
#include <stdbool.h>

/* For a startElementNs callback, while a XmlErrorCapture is set. If the tag that `parser` has just
 * read breaks the rule, or memory runs out, this springs the trap, stops the parser and returns
 * false. */
bool unique_attributes_check(xmlParserCtxt *parser);
