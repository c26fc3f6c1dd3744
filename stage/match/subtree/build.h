/* Builds a libxml2 tree of one element or of a document, in which each element knows its offsets.
 * It is built from the Selector's events, so entities are already expanded. */
#pragma once

#include "match/existing_elements.h"

#include <libxml/tree.h>

/* An element, and which of the tree's text is inside it. */
typedef struct {
    Element element;
    size_t text_start, text_end;
    Slice scope;             /* the bindings that the query's prefixes need here */
    const XmlBase *xml_base; /* the one in scope here, or NULL */
    OutsideKey outside_key;
    bool is_target;
} NodeOffsets;

/* A zeroed Tree is closed. Running out of memory sets `failed`, and later calls do nothing. */
typedef struct {
    bool open;
    xmlDoc *document;
    xmlNode *current;
    VECTOR(size_t) ancestors; /* serials of the ancestors' copies, kept for the next tree */
    Buffer text, scratch;
    Arena elements;
    size_t text_size; /* of all that has been added */
    bool has_namespaces;
    bool failed;
} Tree;

/* Starts a tree below copies, without content, of the first `depth` open elements. */
void tree_open(Tree *tree, const OpenElements *open_elements, size_t depth);
/* Frees the tree. If it was whole, the copies of its ancestors are kept. */
void tree_close(Tree *tree);
void tree_free(Tree *tree);

void tree_start(Tree *tree, const Tag *tag, const NodeOffsets *offsets);
void tree_end(Tree *tree, size_t end_tag, size_t end);

/* A processing instruction or, if `target` is empty, a comment. */
void tree_add_comment_or_pi(Tree *tree, Slice target, Slice text);

static inline void tree_add_text(Tree *tree, Slice text) {
    buffer_add(&tree->text, text);
    tree->text_size += text.size;
}

/* NULL for the copy of an ancestor. */
static inline NodeOffsets *tree_node_offsets(const xmlNode *node) {
    return node->_private;
}
