/* Changes a libxml2 tree by the markup that a lookup writes: attributes, character data, or
 * elements that have no child elements. Each function returns false if memory ran out. */
#pragma once

#include "base/libxml.h"

/* Attributes that `element` does not have yet go in front of its others. */
bool nodes_set_attributes(xmlNode *element, Slice markup);

/* `markup` is the attribute as it is written. */
bool nodes_remove_attribute(xmlNode *element, Slice markup);

bool nodes_append(xmlNode *element, Slice markup);
bool nodes_replace_content(xmlNode *element, Slice markup);
bool nodes_add_before(xmlNode *element, Slice markup);
bool nodes_add_after(xmlNode *element, Slice markup);

/* `markup` is not used. */
bool nodes_remove(xmlNode *element, Slice markup);

/* These remove the white space that stands in front of `element`, or that ends its content. */
bool nodes_remove_space_before(xmlNode *element, Slice space);
bool nodes_remove_last_space(xmlNode *element, Slice space);
