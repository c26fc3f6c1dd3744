/* Tells the elements that a fragment may have written from the document's others of that name, by
 * the parts of the fragment that name a column. */
#pragma once

#include "config/shapes.h"

/* Whether the values in an element's outline start with the words that the templates of `node`
 * have before their first column, as "name:" in k="name:{lang}". An empty value fits any. */
bool likeness_has_leads(Slice outline, const FragmentNode *node);

/* The attribute whose column says what the rest of the element is about, as k does in
 * <tag k="{key}" v="{value}"/>; or NULL. */
const FragmentNode *likeness_naming_attribute(const FragmentNode *element);
