/* Small XML files that are parsed whole into a tree: configurations and jobs. */
#pragma once

#include "base/buffer.h"
#include "base/libxml.h"

#define FOR_CHILDREN(child, parent)                                                                \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))

/* NULL on failure. An entity in an element is refused. With no `file`, messages have no place. */
xmlDoc *dom_parse(Slice text, const char *file, Error *error);

/* Whether `text` has a word, such as PWD, that a password may follow; if so, never quote it. */
bool dom_mentions_secret(Slice text);

static inline const char *node_name(const xmlNode *node) {
    return (const char *)node->name;
}

static inline bool node_is(const xmlNode *node, const char *name) {
    return strcmp(node_name(node), name) == 0;
}

Place dom_place(const char *file, const xmlNode *node);

/* The attribute of this name and no namespace, as a node whose text can be read; or NULL. */
const xmlNode *dom_attribute(const xmlNode *node, const char *name);

/* Appends all the text in an element or an attribute. */
void dom_add_text(Buffer *out, const xmlNode *holder);
