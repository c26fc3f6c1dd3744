#include "match/tree/tree.h"

enum { SPARE_NODES = 1 << 16, SPARE_BYTES = 4 << 20 };

void tree_clear(Tree *tree) {
    if (tree->nodes.capacity > SPARE_NODES ||
        tree->text.capacity + tree->strings.capacity > SPARE_BYTES)
        tree_free(tree);
    tree->nodes.count = tree->details.count = tree->places.count = tree->next_order = 0;
    buffer_clear(&tree->text);
    buffer_clear(&tree->strings);
    tree->last_uri = (TreeSpan){0};
    tree->has_root = tree->has_written = false;
}

void tree_free(Tree *tree) {
    free(tree->nodes.items);
    free(tree->details.items);
    free(tree->places.items);
    buffer_free(&tree->text);
    buffer_free(&tree->strings);
    *tree = (Tree){0};
}

TreeSpan tree_add_string(Tree *tree, Slice text) {
    size_t start = tree->strings.size;
    buffer_add(&tree->strings, text);
    return (TreeSpan){start, tree->strings.size - start};
}

TreeSpan tree_add_uri(Tree *tree, Slice uri) {
    if (uri.size == 0)
        return (TreeSpan){0};
    if (!slice_equal(uri, tree_string(tree, tree->last_uri)))
        tree->last_uri = tree_add_string(tree, uri);
    return tree->last_uri;
}

static NodeId before(NodeId id, NodeId end) {
    return id < end ? id : NO_NODE;
}

static NodeId skip_tag(const Tree *tree, NodeId id, NodeId end) {
    while (id < end && node_is_in_tag(tree_node(tree, id)))
        id++;
    return before(id, end);
}

static NodeId find_in_tag(const Tree *tree, NodeKind kind, NodeId id, NodeId end) {
    for (; id < end && node_is_in_tag(tree_node(tree, id)); id++)
        if (tree_node(tree, id)->kind == kind)
            return id;
    return NO_NODE;
}

static NodeId find_preceding(const Tree *tree, NodeId context, NodeId id) {
    while (id-- > 0)
        if (!node_is_in_tag(tree_node(tree, id)) && tree_end(tree, id) <= context)
            return id;
    return NO_NODE;
}

NodeId tree_axis_next(const Tree *tree, Axis axis, NodeId context, NodeId id) {
    const TreeNode *node = tree_node(tree, id);
    switch (axis) {
    case AXIS_CHILD:
    case AXIS_FOLLOWING_SIBLING:
        return before(tree_end(tree, id), tree_end(tree, node->parent));
    case AXIS_DESCENDANT:
    case AXIS_DESCENDANT_OR_SELF:
        return skip_tag(tree, id + 1, tree_end(tree, context));
    case AXIS_ATTRIBUTE:
        return find_in_tag(tree, NODE_ATTRIBUTE, id + 1, tree_end(tree, context));
    case AXIS_NAMESPACE:
        return find_in_tag(tree, NODE_NAMESPACE, id + 1, tree_end(tree, context));
    case AXIS_ANCESTOR:
    case AXIS_ANCESTOR_OR_SELF:
        return node->parent;
    case AXIS_PRECEDING_SIBLING:
        return node->previous;
    case AXIS_FOLLOWING:
        return skip_tag(tree, id + 1, tree_end(tree, 0));
    case AXIS_PRECEDING:
        return find_preceding(tree, context, id);
    default:
        return NO_NODE;
    }
}

static bool has_siblings(const TreeNode *node) {
    return node->parent != NO_NODE && !node_is_in_tag(node);
}

NodeId tree_axis_first(const Tree *tree, Axis axis, NodeId context) {
    const TreeNode *node = tree_node(tree, context);
    switch (axis) {
    case AXIS_SELF:
    case AXIS_DESCENDANT_OR_SELF:
    case AXIS_ANCESTOR_OR_SELF:
        return context;
    case AXIS_PARENT:
        return node->parent;
    case AXIS_CHILD:
        return skip_tag(tree, context + 1, tree_end(tree, context));
    case AXIS_FOLLOWING:
        return skip_tag(tree, tree_end(tree, context), tree_end(tree, 0));
    case AXIS_FOLLOWING_SIBLING:
        return has_siblings(node) ? tree_axis_next(tree, axis, context, context) : NO_NODE;
    default:
        return tree_axis_next(tree, axis, context, context);
    }
}

bool tree_axis_may_grow(const Tree *tree, const PlanStep *step, NodeId context) {
    const TreeNode *node = tree_node(tree, context);
    if (step->axis == AXIS_FOLLOWING_SIBLING && has_siblings(node))
        node = tree_node(tree, node->parent);
    else if (step->axis != AXIS_CHILD && !axis_descends(step->axis))
        return false;
    if (node->end || node->kind > NODE_ELEMENT)
        return false;
    /* A document has only one element as its child. */
    return node->kind == NODE_ELEMENT || !tree->has_root || axis_descends(step->axis) ||
           step_tests_node_type(step->test);
}
