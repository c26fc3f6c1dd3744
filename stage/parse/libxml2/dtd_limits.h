/* Keeping libxml2's work in proportion to the document's size. Each function is false once it has
 * filled the document's Error. */
#pragma once

#include "parse/libxml2/callback_state.h"

/* Counts `size` bytes that are not in the document against the limit on expansion. */
bool dtd_limit_expand(Callbacks *callbacks, size_t size);

/* Counts a reference to `entity`, which may be NULL, and applies to the entity's text the limit on
 * attributes that chunk_boundary_advance applies to the document. */
bool dtd_limit_reference(Callbacks *callbacks, const xmlEntity *entity);

/* Before a declaration in the DTD. `element` names the element of an ATTLIST, or is NULL. */
bool dtd_limit_declaration(Callbacks *callbacks, const xmlChar *element);

/* For a start tag of `count` attributes, which `parser` has read. */
bool dtd_limit_tag(Callbacks *callbacks, const xmlParserCtxt *parser, size_t count);
