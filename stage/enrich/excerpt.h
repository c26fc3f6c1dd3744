/* Copying an element out of its document, so that it means the same on its own. */
#pragma once

#include "parse/reader.h"

/* Appends the element as it is written, but with entities expanded and with the declarations of
 * `scope`, which is as open_elements_add_scope gives it. Fails at an entity whose text is unknown.
 */
bool excerpt_add(Buffer *out, Reader *reader, const Element *element, Slice scope);
