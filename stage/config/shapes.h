/* Templates and fragments, as a configuration gives them. They lie in the Config's arena. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

#define NO_LABEL SIZE_MAX

/* A text with {label} in it, as a list: each piece is some fixed text and then a cell. */
typedef struct Template {
    Slice text;
    size_t label;                /* an index in a list of labels; NO_LABEL in the last piece */
    const struct Template *next; /* NULL in the last piece */
} Template;

/* An element, an attribute, a namespace declaration or a text. */
typedef struct FragmentNode {
    Slice name;           /* as written; empty for a text; the prefix of a declaration */
    const char *uri;      /* NULL unless an xmlns in the configuration binds the name */
    const Template *text; /* of a text or an attribute */
    const struct FragmentNode *declarations, *attributes, *children, *next;
    bool is_fixed;      /* no column is named in it, at any depth */
    bool has_elements;  /* among its children */
    bool may_be_spaced; /* line breaks between its children would not change its text */
} FragmentNode;
