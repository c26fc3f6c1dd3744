/* Keeps a table's text from becoming script in a document that a browser would run. Each function
 * fails the document, with a message, if what it is asked about is unsafe. Names may have a prefix,
 * and be in any case. */
#pragma once

#include "document/window.h"
#include "match/match_queue.h"

/* Whether guard_attribute can fail for an attribute of this name. */
bool attribute_may_run(Slice name);

/* `is_named` says that the user asked for this attribute by name. */
bool guard_attribute(Window *window, const Element *element, Slice name, bool is_named,
                     Slice value);

/* For an attribute that holds a cell, on a new element called `owner`. */
bool guard_fragment_attribute(Window *window, const Element *element, Slice owner, Slice name,
                              Slice value);

/* For text, or elements, that go inside an element called `name`. */
bool guard_content(Window *window, const Element *element, Slice name);
