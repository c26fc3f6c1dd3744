/* An outline is an element in a form that can be compared byte for byte. It has the local names,
 * the attributes in order of their names, and the texts as a parser gives them. Comments, namespace
 * declarations and indentation are left out. Control characters stand for the punctuation, so the
 * outline of an inner element or of an attribute is a substring of the whole. */
#pragma once

#include "enrich/write/writer.h"

/* These give text in the writer's arena. If memory runs out, that text is empty and writer_failed
 * is true. `markup` is a whole element in the document's format, in or beside `target`. */
Slice outline_of_element(Writer *writer, const Element *target, Slice markup);
Slice outline_of_attribute(Writer *writer, Slice name, Slice value);

/* The part of an element's outline that stands for its start tag. */
Slice outline_start_tag(Slice outline);

size_t outline_count_attributes(Slice outline);
bool outline_has_content(Slice outline);

/* These read an element's outline. Names are local ones. What the element lacks is empty. */
Slice outline_name(Slice outline);
Slice outline_attribute_value(Slice outline, Slice name);
Slice outline_content(Slice outline);

/* Takes the outline of the next child element off `content`. False if there is none. */
bool outline_next_child(Slice *content, Slice *child);
