/* Keeping libxml2's work in proportion to the document's size. Each function is false once it has
 * filled the document's Error. */
#pragma once

#include "parse/libxml2/callbacks.h"

/* Counts `size` bytes that are not in the document against the limit on expansion. */
bool dtd_limit_expand(Callbacks *callbacks, size_t size);

/* The same for a reference to `entity`, which may be NULL; and applies to its text the limit that
 * the framer applies to the document's own. */
bool dtd_limit_reference(Callbacks *callbacks, const xmlEntity *entity);

/* Before a declaration in the DTD; `element` is NULL unless it gives that an attribute. */
bool dtd_limit_declaration(Callbacks *callbacks, const xmlChar *element);

/* For a start tag of `count` attributes, which `parser` has read. */
bool dtd_limit_tag(Callbacks *callbacks, const xmlParserCtxt *parser, size_t count);
