#include "api/dom/edit_nodes.h"

#include "base/name.h"
#include "base/text.h"
#include "document/markup.h"
#include "document/tag.h"

/* Returns the namespace of `name` at `scope`, and leaves the node's name in `local`. A name whose
 * prefix is not declared stays whole, as libxml2's parser leaves it. */
static xmlNs *resolve(xmlNode *scope, Slice name, bool takes_default, Buffer *local) {
    Slice prefix = name_prefix(name);
    buffer_add(local, prefix);
    xmlNs *ns =
        prefix.size || takes_default
            ? xmlSearchNs(scope->doc, scope, prefix.size ? BAD_CAST buffer_text(local) : NULL)
            : NULL;
    ns = ns && ns->href && *ns->href ? ns : NULL;
    local->size = 0;
    buffer_add(local, ns ? name_local(name) : name);
    buffer_text(local);
    return ns;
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

/* As resolve does, for an attribute that `element` may have already. */
static xmlNs *resolve_attribute(xmlNode *element, Slice name, Buffer *local) {
    local->size = 0;
    if (!has_whole_name(element, name))
        return resolve(element, name, false, local);
    buffer_add(local, name);
    buffer_text(local);
    return NULL;
}

static bool declare_namespaces(xmlNode *element, Slice markup) {
    Buffer prefix = {0}, uri = {0};
    bool ok = true;
    for (RawAttribute raw; ok && markup_next_attribute(&markup, &raw);) {
        if (!is_declaration(raw.name))
            continue;
        prefix.size = uri.size = 0;
        buffer_add(&prefix, declared_prefix(raw.name));
        markup_decode(&uri, markup_unquoted(&raw), true, NULL, NULL);
        const xmlNs *ns = xmlNewNs(element, BAD_CAST buffer_text(&uri),
                                   prefix.size ? BAD_CAST buffer_text(&prefix) : NULL);
        ok = ns && ns->href && (ns->prefix || !prefix.size) && !prefix.failed && !uri.failed;
    }
    buffer_free(&prefix);
    buffer_free(&uri);
    return ok;
}

static bool set_attributes(xmlNode *element, Slice markup) {
    Buffer name = {0}, value = {0};
    xmlAttr *previous = NULL;
    bool ok = true;
    for (RawAttribute raw; ok && markup_next_attribute(&markup, &raw);) {
        if (is_declaration(raw.name))
            continue;
        xmlNs *ns = resolve_attribute(element, raw.name, &name);
        value.size = 0;
        markup_decode(&value, markup_unquoted(&raw), true, NULL, NULL);
        bool has_entity = slice_find(buffer_slice(&value), SLICE(UNKNOWN_TEXT));
        if (has_entity) {
            value.size = 0;
            buffer_add(&value, markup_unquoted(&raw));
        }
        buffer_text(&value);
        const xmlAttr *last = last_attribute(element);
        xmlAttr *set = name.failed || value.failed
                           ? NULL
                           : xmlSetNsProp(element, ns, BAD_CAST name.data, BAD_CAST value.data);
        /* Unlike xmlSetNsProp, this reads references. */
        if (set && has_entity)
            xmlNodeSetContent((xmlNode *)set, BAD_CAST value.data);
        ok = set && set->name && (set->children || value.size == 0);
        if (ok && last_attribute(element) != last) {
            move_after(element, set, previous);
            previous = set;
        }
    }
    buffer_free(&name);
    buffer_free(&value);
    return ok;
}

bool nodes_set_attributes(xmlNode *element, Slice markup) {
    return declare_namespaces(element, markup) && set_attributes(element, markup);
}

bool nodes_remove_attribute(xmlNode *element, Slice markup) {
    RawAttribute raw;
    markup_next_attribute(&markup, &raw);
    Buffer name = {0};
    xmlNs *ns = resolve_attribute(element, raw.name, &name);
    bool ok = !name.failed;
    if (ok)
        xmlUnsetNsProp(element, ns, BAD_CAST name.data);
    buffer_free(&name);
    return ok;
}

static Slice inside(Slice markup, const char *opener, const char *closer) {
    return slice_between(markup.data + strlen(opener), slice_end(markup) - strlen(closer));
}

/* Takes the first node off `*markup` and returns it. An element is left for fill_element. */
static xmlNode *new_node(xmlDoc *document, Slice *markup, Buffer *text) {
    Slice token;
    TokenKind kind = markup_next_node(markup, &token);
    text->size = 0;
    if (kind == TOKEN_OPEN || kind == TOKEN_EMPTY) {
        buffer_add(text, markup_name(token));
        return xmlNewDocNode(document, NULL, BAD_CAST buffer_text(text), NULL);
    }
    if (slice_starts(token, SLICE("<![CDATA["))) {
        Slice content = inside(token, "<![CDATA[", "]]>");
        return xmlNewCDataBlock(document, BAD_CAST content.data, (int)content.size);
    }
    if (slice_starts(token, SLICE("<!--"))) {
        buffer_add(text, inside(token, "<!--", "-->"));
        return xmlNewDocComment(document, BAD_CAST buffer_text(text));
    }
    if (kind == TOKEN_OTHER) {
        Slice content = inside(token, "<?", "?>");
        size_t target = name_length(content);
        buffer_add(text, slice_head(content, target));
        buffer_add_byte(text, '\0');
        buffer_add(text, slice_from(content, smaller(target + 1, content.size)));
        const xmlChar *both = BAD_CAST buffer_text(text);
        return text->failed ? NULL : xmlNewDocPI(document, both, both + target + 1);
    }
    /* Take a reference alone, or else the text up to the first reference. */
    bool is_reference = *token.data == '&';
    const char *stop = memchr(token.data, is_reference ? ';' : '&', token.size);
    token = slice_between(token.data, stop ? stop + is_reference : slice_end(token));
    *markup = slice_between(slice_end(token), slice_end(*markup));
    if (is_reference && markup_character(inside(token, "&", ";")) < 0) {
        buffer_add(text, token);
        return xmlNewReference(document, BAD_CAST buffer_text(text));
    }
    markup_decode(text, token, false, NULL, NULL);
    return xmlNewDocText(document, BAD_CAST buffer_text(text));
}

/* Gives a new element, already linked into the tree, its namespace, attributes and content. */
static bool fill_element(xmlNode *element, Slice markup) {
    Slice tag;
    TokenKind kind = markup_next_token(&markup, &tag);
    Slice attributes = slice_from(tag, 1 + markup_name(tag).size);
    if (!element->name || !declare_namespaces(element, attributes))
        return false;
    Buffer local = {0};
    element->ns = resolve(element, markup_name(tag), true, &local);
    if (!local.failed && local.size != markup_name(tag).size)
        xmlNodeSetName(element, BAD_CAST local.data);
    bool named = !local.failed && element->name;
    buffer_free(&local);
    return named && set_attributes(element, attributes) &&
           (kind == TOKEN_EMPTY ||
            nodes_append(element,
                         slice_between(markup.data, memrchr(markup.data, '<', markup.size))));
}

/* Inserts the nodes of `markup` in front of the child `next`, or at the end if that is NULL. */
static bool insert(xmlNode *parent, xmlNode *next, Slice markup) {
    Buffer text = {0};
    bool ok = true;
    while (ok && markup.size) {
        const char *start = markup.data;
        xmlNode *node = new_node(parent->doc, &markup, &text);
        bool is_element = node && node->type == XML_ELEMENT_NODE;
        ok = node && !text.failed &&
             (next ? xmlAddPrevSibling(next, node) : xmlAddChild(parent, node));
        if (!ok)
            xmlFreeNode(node);
        else if (is_element)
            ok = fill_element(node, slice_between(start, markup.data));
    }
    buffer_free(&text);
    return ok;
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
    /* Were the next node a text, libxml2 would merge new text into it, past the later nodes. */
    xmlNode *marker = xmlNewDocComment(element->doc, NULL);
    bool ok = marker && xmlAddNextSibling(element, marker) && nodes_add_before(marker, markup);
    nodes_remove(marker, markup);
    return ok;
}

/* Takes `size` bytes off the texts that end with `last`. */
static bool shorten_text(xmlNode *last, size_t size) {
    while (size && last && last->type == XML_TEXT_NODE) {
        xmlNode *previous = last->prev;
        Slice text = slice_of_xml(last->content);
        if (text.size > size) {
            xmlChar *kept = xmlStrndup(last->content, (int)(text.size - size));
            xmlNodeSetContent(last, kept);
            xmlFree(kept);
            return last->content != NULL;
        }
        size -= text.size;
        nodes_remove(last, text);
        last = previous;
    }
    return true;
}

bool nodes_remove_space_before(xmlNode *element, Slice space) {
    return shorten_text(element->prev, space.size);
}

bool nodes_remove_last_space(xmlNode *element, Slice space) {
    return shorten_text(element->last, space.size);
}

bool nodes_remove(xmlNode *element, Slice markup) {
    (void)markup;
    xmlUnlinkNode(element);
    xmlFreeNode(element);
    return true;
}
