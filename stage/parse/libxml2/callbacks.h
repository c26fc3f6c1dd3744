/* libxml2's SAX2 callbacks, which give the Selector its events, with offsets. They never ask for
 * anything outside the document. */
#pragma once

#include "parse/libxml2/callback_state.h"

void callbacks_fill_handler(xmlSAXHandler *handler);

void callbacks_reset(Callbacks *callbacks, Selector *selector, xmlParserCtxt *parser);
void callbacks_free(Callbacks *callbacks);

/* Whether an entity may be declared in a part of the DTD that is not read. */
bool callbacks_allow_any_entity(const Callbacks *callbacks);

/* The replacement text of a general entity. For one that the document does not declare, it is
 * HTML's character of that name or else UNKNOWN_TEXT. */
Slice callbacks_entity_text(const Callbacks *callbacks, Slice name);

/* If lenient reading forgives that the entity `name` is not declared, appends its plain text and
 * returns true. Ask this before callbacks_entity_text. */
bool callbacks_add_forgiven_entity(const Callbacks *callbacks, Slice name, Buffer *out);
