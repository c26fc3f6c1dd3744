#include "match/subtree/build.h"

#include "base/name.h"

#include <libxml/valid.h>
#include <limits.h>

/* Two strings with a NUL after each, in the scratch buffer. */
typedef struct {
    const xmlChar *first, *second;
} Strings;

static Strings to_c_strings(Tree *tree, Slice first, Slice second) {
    tree->scratch.size = 0;
    buffer_add(&tree->scratch, first);
    buffer_add_byte(&tree->scratch, '\0');
    buffer_add(&tree->scratch, second);
    const xmlChar *text = (const xmlChar *)buffer_text(&tree->scratch);
    tree->failed |= tree->scratch.failed || tree->scratch.size > INT_MAX;
    return tree->failed ? (Strings){BAD_CAST "-", BAD_CAST ""}
                        : (Strings){text, text + first.size + 1};
}

static void append(Tree *tree, xmlNode *node) {
    if (!node || !xmlAddChild(tree->current, node)) {
        xmlFreeNode(node);
        tree->failed = true;
    }
}

/* XPath sees text that stands together as one node, whatever pieces it came in. */
static void flush_text(Tree *tree) {
    tree->failed |= tree->text.failed || tree->text.size > INT_MAX;
    if (tree->text.size && !tree->failed)
        append(tree,
               xmlNewDocTextLen(tree->document, BAD_CAST tree->text.data, (int)tree->text.size));
    tree->text.size = 0;
}

static void declare(Tree *tree, xmlNode *node, const Attribute *attribute) {
    Slice prefix = declared_prefix(attribute->name);
    if (slice_is(prefix, "xml"))
        return;
    Strings strings = to_c_strings(tree, prefix, attribute->value);
    tree->has_namespaces = true;
    tree->failed |= !xmlNewNs(node, strings.second, prefix.size ? strings.first : NULL);
}

/* The namespace of `*name`, which is then cut to its local part. A name whose prefix is not
 * declared stays whole, as libxml2's parser leaves it. */
static xmlNs *resolve(Tree *tree, xmlNode *node, Slice *name) {
    Slice prefix = name_prefix(*name), local = name_local(*name);
    const xmlChar *wanted = prefix.size ? to_c_strings(tree, prefix, SLICE("")).first : NULL;
    /* A search that finds nothing climbs to the root. */
    xmlNs *ns = local.size && (prefix.size || tree->has_namespaces)
                    ? xmlSearchNs(tree->document, node, wanted)
                    : NULL;
    if (!ns || !ns->href || !*ns->href)
        return NULL;
    *name = local;
    return ns;
}

static void add_attribute(Tree *tree, xmlNode *node, const Attribute *attribute) {
    Slice name = attribute->name;
    xmlNs *ns = name_prefix(name).size ? resolve(tree, node, &name) : NULL;
    Strings strings = to_c_strings(tree, name, attribute->value);
    xmlAttr *added = xmlNewNsProp(node, ns, strings.first, strings.second);
    tree->failed |= !added;
    if (added && attribute->is_id && added->atype != XML_ATTRIBUTE_ID)
        xmlAddID(NULL, tree->document, strings.second, added);
}

static void add_element(Tree *tree, const Tag *tag) {
    Slice name = tag->name;
    xmlNode *node =
        xmlNewDocNode(tree->document, NULL, to_c_strings(tree, name, SLICE("")).first, NULL);
    append(tree, node);
    if (tree->failed)
        return;
    tree->current = node;
    for (size_t i = 0; i < tag->count; i++)
        if (is_declaration(tag->attributes[i].name))
            declare(tree, node, &tag->attributes[i]);
    node->ns = resolve(tree, node, &name);
    if (name.size != tag->name.size)
        xmlNodeSetName(node, to_c_strings(tree, name, SLICE("")).first);
    tree->failed |= !node->name;
    for (size_t i = 0; i < tag->count && !tree->failed; i++)
        if (!is_declaration(tag->attributes[i].name))
            add_attribute(tree, node, &tag->attributes[i]);
}

static void remove_node(xmlNode *node) {
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

static void drop_document(Tree *tree) {
    xmlFreeDoc(tree->document);
    tree->document = NULL;
    tree->has_namespaces = false;
    tree->ancestors.count = 0;
}

void tree_open(Tree *tree, const OpenElements *open_elements, size_t depth) {
    tree->open = true;
    if (!tree->document)
        tree->current = (xmlNode *)(tree->document = xmlNewDoc(NULL));
    tree->failed = !tree->document || !VECTOR_RESERVE(tree->ancestors, depth);
    if (tree->failed)
        return;
    while (tree->ancestors.count > depth ||
           (tree->ancestors.count &&
            VECTOR_LAST(tree->ancestors) !=
                open_elements->levels.items[tree->ancestors.count - 1].serial)) {
        tree->current = tree->current->parent;
        remove_node(tree->current->children);
        tree->ancestors.count--;
    }
    for (size_t i = tree->ancestors.count; i < depth && !tree->failed; i++) {
        add_element(tree, open_elements_at(open_elements, i));
        tree->ancestors.items[tree->ancestors.count++] = open_elements->levels.items[i].serial;
    }
}

void tree_close(Tree *tree) {
    if (tree->failed || tree->ancestors.count == 0 || tree_node_offsets(tree->current))
        drop_document(tree);
    else if (tree->current->children)
        remove_node(tree->current->children);
    tree->open = tree->failed = false;
    buffer_clear(&tree->text);
    buffer_clear(&tree->scratch);
    arena_empty(&tree->elements);
}

void tree_free(Tree *tree) {
    drop_document(tree);
    free(tree->ancestors.items);
    arena_free(&tree->elements);
    buffer_free(&tree->text);
    buffer_free(&tree->scratch);
}

void tree_start(Tree *tree, const Tag *tag, const NodeOffsets *offsets) {
    flush_text(tree);
    NodeOffsets *copy = arena_take(&tree->elements, sizeof *copy);
    tree->failed |= !copy;
    if (tree->failed)
        return;
    NodeOffsets *parent = tree->current->_private;
    if (parent)
        parent->element.has_children = true;
    *copy = *offsets;
    copy->text_start = copy->text_end = tree->text_size;
    add_element(tree, tag);
    tree->current->_private = copy;
}

void tree_end(Tree *tree, size_t end_tag, size_t end) {
    flush_text(tree);
    if (tree->failed)
        return;
    NodeOffsets *offsets = tree->current->_private;
    offsets->element.end_tag = end_tag;
    offsets->element.end = end;
    offsets->text_end = tree->text_size;
    tree->current = tree->current->parent;
}

void tree_add_comment_or_pi(Tree *tree, Slice target, Slice text) {
    flush_text(tree);
    Strings strings = to_c_strings(tree, target, text);
    if (!tree->failed)
        append(tree, target.size ? xmlNewDocPI(tree->document, strings.first, strings.second)
                                 : xmlNewDocComment(tree->document, strings.second));
}
