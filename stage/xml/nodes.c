#include "xml/nodes.h"

#include "base/name.h"
#include "xml/markup.h"

/* The namespace of `name` at `scope`; leaves in `local` what the node is then called. A name whose
 * prefix is not declared stays whole, as libxml2's parser leaves it. */
static xmlNs *resolve(xmlNode *scope, Slice name, bool takes_default, Buffer *local) {
    Slice prefix = name_prefix(name);
    buffer_add(local, prefix);
    xmlNs *space =
        prefix.size || takes_default
            ? xmlSearchNs(scope->doc, scope, prefix.size ? BAD_CAST buffer_text(local) : NULL)
            : NULL;
    space = space && space->href && *space->href ? space : NULL;
    local->size = 0;
    buffer_add(local, space ? name_local(name) : name);
    buffer_text(local);
    return space;
}

static void move_after(xmlNode *element, xmlAttr *last, xmlAttr *previous) {
    xmlAttr **link = previous ? &previous->next : &element->properties;
    if (*link == last)
        return;
    last->prev->next = NULL;
    last->prev = previous;
    last->next = *link;
    last->next->prev = last;
    *link = last;
}

static xmlAttr *last_attribute(const xmlNode *element) {
    xmlAttr *last = element->properties;
    while (last && last->next)
        last = last->next;
    return last;
}

/* xmlNewProp(element, "xml:lang", ...) makes an attribute whose prefix is part of its name. */
static bool has_whole_name(const xmlNode *element, Slice name) {
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && slice_is(name, (const char *)attribute->name))
            return true;
    return false;
}

bool nodes_set_attributes(xmlNode *element, Slice markup) {
    Buffer name = {0}, value = {0};
    xmlAttr *previous = NULL;
    bool ok = true;
    for (RawAttribute raw; ok && markup_next_attribute(&markup, &raw);) {
        name.size = value.size = 0;
        xmlNs *space = NULL;
        if (has_whole_name(element, raw.name))
            buffer_add(&name, raw.name);
        else
            space = resolve(element, raw.name, false, &name);
        buffer_text(&name);
        markup_decode(&value, markup_unquoted(&raw), true, NULL, NULL);
        buffer_text(&value);
        const xmlAttr *last = last_attribute(element);
        xmlAttr *set = name.failed || value.failed
                           ? NULL
                           : xmlSetNsProp(element, space, BAD_CAST name.data, BAD_CAST value.data);
        ok = set && set->name && set->children;
        if (ok && last_attribute(element) != last) {
            move_after(element, set, previous);
            previous = set;
        }
    }
    buffer_free(&name);
    buffer_free(&value);
    return ok;
}

static xmlNode *new_node(xmlNode *parent, TokenKind kind, Slice markup) {
    Buffer text = {0};
    xmlNs *space = NULL;
    if (kind == TOKEN_TEXT)
        markup_decode(&text, markup, false, NULL, NULL);
    else
        space = resolve(parent, markup_name(markup), true, &text);
    const xmlChar *string = BAD_CAST buffer_text(&text);
    xmlNode *node = text.failed          ? NULL
                    : kind == TOKEN_TEXT ? xmlNewDocText(parent->doc, string)
                                         : xmlNewDocNode(parent->doc, space, string, NULL);
    buffer_free(&text);
    return node;
}

static bool fill(xmlNode *element, TokenKind kind, Slice markup) {
    Slice tag;
    markup_next_token(&markup, &tag);
    return element->name &&
           nodes_set_attributes(element, slice_from(tag, 1 + markup_name(tag).size)) &&
           (kind == TOKEN_EMPTY ||
            nodes_append(element,
                         slice_between(markup.data, memrchr(markup.data, '<', markup.size))));
}

/* `next` is the child that they go in front of, or NULL for the end. */
static bool insert(xmlNode *parent, xmlNode *next, Slice markup) {
    while (markup.size) {
        Slice own = markup;
        TokenKind kind = *markup.data == '<' ? markup_next_node(&markup, &own) : TOKEN_TEXT;
        xmlNode *node = new_node(parent, kind, own);
        if (!node || !(next ? xmlAddPrevSibling(next, node) : xmlAddChild(parent, node))) {
            xmlFreeNode(node);
            return false;
        }
        if (kind == TOKEN_TEXT)
            return true;
        if (!fill(node, kind, own))
            return false;
    }
    return true;
}

bool nodes_append(xmlNode *element, Slice markup) {
    return insert(element, NULL, markup);
}

bool nodes_replace_content(xmlNode *element, Slice markup) {
    while (element->children)
        nodes_remove(element->children, markup);
    return nodes_append(element, markup);
}

bool nodes_add_before(xmlNode *element, Slice markup) {
    return insert(element->parent, element, markup);
}

bool nodes_add_after(xmlNode *element, Slice markup) {
    return insert(element->parent, element->next, markup);
}

bool nodes_remove(xmlNode *element, Slice markup) {
    (void)markup;
    xmlUnlinkNode(element);
    xmlFreeNode(element);
    return true;
}
