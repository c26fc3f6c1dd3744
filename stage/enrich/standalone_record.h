/* Copies a record out of its document, as XML that stands alone. */
#pragma once

#include "parse/reader.h"

/* Appends the element so that it means the same on its own: with entities expanded and forgiven
 * faults repaired, and with the declarations of `scope` (see open_elements_add_scope). Fails at an
 * entity of unknown text. */
bool standalone_record_add(Buffer *out, Reader *reader, const Element *element, Slice scope);
