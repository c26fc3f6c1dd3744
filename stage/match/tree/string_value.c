/* The text of nodes. What a lookup wrote into a target in an earlier run is no part of a key. */
#include "match/tree/evaluator.h"

static Truth is_written_child(const Evaluator *evaluator, NodeId id) {
    const Tree *tree = evaluator->tree;
    const TreeNode *node = tree_node(tree, id);
    if (node->outside_key == OUTSIDE_NEVER ||
        (node->parent < evaluator->tested && !tree_node(tree, node->parent)->is_target))
        return TRUTH_NO;
    for (NodeId inner = id, end = tree_end(tree, id); inner < end; inner++)
        if (tree_node(tree, inner)->is_target)
            return TRUTH_NO;
    return node->end && node->end <= evaluator->tested ? TRUTH_YES : TRUTH_UNDECIDED;
}

Truth node_was_written(const Evaluator *evaluator, NodeId id) {
    Truth truth = TRUTH_NO;
    for (; id && truth != TRUTH_YES; id = tree_node(evaluator->tree, id)->parent) {
        Truth own = is_written_child(evaluator, id);
        truth = own == TRUTH_NO ? truth : own;
    }
    return truth;
}

static Value text_without_written(Evaluator *evaluator, NodeId id, Buffer *room) {
    const Tree *tree = evaluator->tree;
    Slice all = tree_text(tree, id);
    const char *copied = all.data;
    room->size = 0;
    for (NodeId inner = id + 1, end = tree_end(tree, id); inner < end; inner++) {
        Truth is_written = is_written_child(evaluator, inner);
        if (is_written == TRUTH_UNDECIDED)
            return UNKNOWN_STRING;
        if (is_written == TRUTH_NO)
            continue;
        Slice written = tree_text(tree, inner);
        buffer_add(room, slice_between(copied, written.data));
        copied = slice_end(written);
        inner = tree_end(tree, inner) - 1;
    }
    if (copied == all.data)
        return value_of_text(all);
    buffer_add(room, slice_between(copied, slice_end(all)));
    evaluator->failed |= room->failed;
    return value_of_text(buffer_slice(room));
}

Value string_value(Evaluator *evaluator, NodeId id, bool skips_written, Buffer *room) {
    const Tree *tree = evaluator->tree;
    TreeNode *node = tree_node(tree, id);
    if (!node->has_text)
        return UNKNOWN_STRING;
    skips_written &= tree->has_written;
    if (node->end)
        return skips_written ? text_without_written(evaluator, id, room)
                             : value_of_text(tree_text(tree, id));
    node->is_awaited = true;
    return skips_written ? UNKNOWN_STRING
                         : (Value){.text = tree_text(tree, id), .known = KNOWN_START};
}
