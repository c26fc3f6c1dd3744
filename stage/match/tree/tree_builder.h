/* Adds the Selector's events to a Tree, as far as the query's Projection wants them. */
#pragma once

#include "match/tree/tree.h"
#include "xpath/query.h"

/* The document or an open element. */
typedef struct {
    NodeBits bits;
    NodeId id, last_child; /* the latter may be NO_NODE */
    bool wants_leaves;     /* its text nodes, comments or instructions may be kept */
} OpenNode;

typedef struct {
    const Query *query;
    const Addresses *addresses;
    Tree tree;
    VECTOR(OpenNode) open; /* by depth */
    size_t open_texts;     /* open nodes that have text */
    size_t *listeners;     /* the Selector's count of all that wants its text events */
    bool in_text_node;     /* the last node is a text node that may go on */
    Buffer scratch;
} TreeBuilder;

/* The element being opened, with what the Selector knows of it. */
typedef struct {
    const TagContext *tag_context;
    size_t serial, parent;
    const ExistingList *existing; /* NULL unless existing elements are tracked */
} TreeOpening;

/* All of these that return bool are false if memory ran out. */
bool tree_builder_reset(TreeBuilder *builder);
void tree_builder_free(TreeBuilder *builder);

bool tree_builder_start(TreeBuilder *builder, const TreeOpening *opening);

/* Ends the innermost open element, or else the document. An element that nothing needs is taken
 * out again. `serial` is that of the latest element to have started. */
void tree_builder_end(TreeBuilder *builder, size_t serial, size_t end_tag, size_t end);
bool tree_builder_add_text(TreeBuilder *builder, Slice text);

/* A processing instruction or, if `target` is empty, a comment. */
bool tree_builder_add_comment_or_pi(TreeBuilder *builder, Slice target, Slice text);

/* Stops collecting the text of an open node. */
void tree_builder_drop_text(TreeBuilder *builder, TreeNode *node);
