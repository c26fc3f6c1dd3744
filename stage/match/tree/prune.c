#include "match/tree/prune.h"

/* The state of one tree_prune, which copies what stays from `old` to `kept`. */
typedef struct {
    Pruner *pruner;
    TreeBuilder *builder;
    Evaluator *evaluator;
    const Tree *old;
    Tree *kept;
    NodeId cursor;
    size_t max_text, offset;
    TreeSpan copied_text; /* the stretch of the old `text` that the new one ends with */
    uint32_t depth;       /* of the siblings that are being pruned */
    bool in_kept_text;    /* an element around them keeps its text */
} Pruning;

/* ---- Copying ---- */

static TreeSpan copy_string(Pruning *pruning, TreeSpan span) {
    return tree_add_string(pruning->kept, tree_string(pruning->old, span));
}

/* Nested nodes go on sharing their text. */
static TreeSpan copy_text(Pruning *pruning, NodeId id) {
    const TreeNode *node = tree_node(pruning->old, id);
    if (!node_shares_text(node))
        return copy_string(pruning, node->text);
    Slice text = tree_text(pruning->old, id);
    TreeSpan *copied = &pruning->copied_text;
    Buffer *out = &pruning->kept->text;
    if (node->text.start + text.size > copied->start + copied->size) {
        *copied = (TreeSpan){node->text.start, text.size};
        buffer_add(out, text);
    }
    return (TreeSpan){out->size - (copied->start + copied->size - node->text.start), text.size};
}

static void copy_details(Pruning *pruning, NodeId id) {
    NodeDetails details = pruning->old->details.items[id];
    details.name = copy_string(pruning, details.name);
    details.uri = tree_add_uri(pruning->kept, tree_uri(pruning->old, id));
    addresses_keep_origin(details.origin, pruning->offset);
    pruning->evaluator->failed |= !VECTOR_ADD(pruning->kept->details, details);
}

/* The last child of the new tree's node `parent`, whose children have `depth`; or NO_NODE. */
static NodeId last_child(const Pruning *pruning, NodeId parent, size_t depth) {
    const Pruner *pruner = pruning->pruner;
    NodeId latest = depth < pruner->latest.count ? pruner->latest.items[depth] : NO_NODE;
    return latest != NO_NODE && latest > parent ? latest : NO_NODE;
}

/* Links `node` into the new tree, with the details of the old node `source`. */
static void append(Pruning *pruning, TreeNode node, NodeId source) {
    Pruner *pruner = pruning->pruner;
    Tree *kept = pruning->kept;
    if (pruning->evaluator->failed || !VECTOR_RESERVE(kept->nodes, 1) ||
        (node.depth == pruner->latest.count && !VECTOR_ADD(pruner->latest, NO_NODE))) {
        pruning->evaluator->failed = true;
        return;
    }
    node.parent = node.depth ? pruner->latest.items[node.depth - 1] : NO_NODE;
    if (!node_is_in_tag(&node)) {
        node.previous = last_child(pruning, node.parent, node.depth);
        pruner->latest.items[node.depth] = (NodeId)kept->nodes.count;
    }
    kept->nodes.items[kept->nodes.count++] = node;
    if (kept->has_details)
        copy_details(pruning, source);
}

/* The `end` of the copy is right only if all its descendants are copied too. */
static void copy_node(Pruning *pruning, NodeId id) {
    Tree *kept = pruning->kept;
    TreeNode node = *tree_node(pruning->old, id);
    node.end = node.end ? node.end - id + (NodeId)kept->nodes.count : 0;
    node.text = node.has_text ? copy_text(pruning, id) : (TreeSpan){0};
    if (node.kind != NODE_SUMMARY && node.place != NO_NODE) {
        NodePlace place = *tree_place(pruning->old, id);
        node.place = id < pruning->cursor ? NO_NODE : (uint32_t)kept->places.count;
        if (node.place != NO_NODE) {
            place.scope = copy_string(pruning, place.scope);
            pruning->evaluator->failed |= !VECTOR_ADD(kept->places, place);
        }
    }
    append(pruning, node, id);
}

static void copy_nodes(Pruning *pruning, NodeId id, NodeId end) {
    for (; id < end; id++)
        copy_node(pruning, id);
}

/* ---- Summaries ---- */

static Value witness_text(Pruning *pruning, const PlanStep *step, NodeId witness) {
    bool is_read = step->reads_text && step->need != NEED_ANY && witness != NO_NODE;
    return is_read ? string_value(pruning->evaluator, witness, step->skips_written,
                                  &pruning->evaluator->scratch)
                   : value_of_text(SLICE(""));
}

static void add_summary(Pruning *pruning, const PlanStep *step, NodeId witness, size_t count) {
    Tree *kept = pruning->kept;
    TreeNode node = {.count = count,
                     .order = tree_node(pruning->old, witness)->order,
                     .text = tree_add_string(kept, witness_text(pruning, step, witness).text),
                     .end = (NodeId)kept->nodes.count + 1,
                     .depth = pruning->depth,
                     .step = (uint32_t)step->index,
                     .kind = NODE_SUMMARY,
                     .has_text = true};
    append(pruning, node, witness);
}

/* Ends the run of pruned siblings. */
static void add_summaries(Pruning *pruning) {
    const Plan *plan = pruning->evaluator->plan;
    for (size_t i = 0; i < plan->retaining.count; i++) {
        NodeSummary *run = &pruning->pruner->retained.items[i].run;
        bool has_other = run->other != NO_NODE;
        if (run->count)
            add_summary(pruning, plan->retaining.items[i], run->first, run->count - has_other);
        if (has_other)
            add_summary(pruning, plan->retaining.items[i], run->other, 1);
        *run = NO_NODES;
    }
}

/* ---- Choosing what stays ---- */

/* Past the nodes that `step` may reach in the sibling `id`, that one included. */
static NodeId end_of_reach(const Tree *tree, const PlanStep *step, NodeId id) {
    return axis_descends(step->axis) ? tree_end(tree, id) : id + 1;
}

static NodeSummary summarise_sibling(Pruning *pruning, const PlanStep *step, NodeId id) {
    NodeSummary summary = NO_NODES;
    for (NodeId end = end_of_reach(pruning->old, step, id); id < end; id++)
        if (!node_is_in_tag(tree_node(pruning->old, id)))
            summary_add(pruning->evaluator, step->need, &summary,
                        summarise_through(pruning->evaluator, step, id));
    return summary;
}

static bool has_tested_node(const Tree *tree, const PlanStep *step, NodeId id) {
    for (NodeId end = end_of_reach(tree, step, id); id < end; id++)
        if (tree_node(tree, id)->kind != NODE_SUMMARY && (tree_node(tree, id)->bits & step->bits))
            return true;
    return false;
}

/* Whether `step` needs the sibling `id` itself. If not, `retained->latest` is all that it needs. */
static bool must_stay_for(Pruning *pruning, const PlanStep *step, Retained *retained, NodeId id) {
    retained->latest = NO_NODES;
    if (step->retention == RETAIN_TESTED)
        return has_tested_node(pruning->old, step, id);
    if (step->retention == RETAIN_NEAREST)
        return id >= retained->nearest && step_passes(pruning->evaluator, step, id) != TRUTH_NO;
    if (step->need == NEED_ANY && retained->run.count)
        return false;
    NodeSummary summary = summarise_sibling(pruning, step, id);
    if (step->retention == RETAIN_REACHED)
        return summary.count || summary.undecided != ALL_DECIDED;
    if (step->need == NEED_ANY && summary.count)
        summary.undecided = ALL_DECIDED;
    retained->latest = summary;
    return summary.undecided != ALL_DECIDED ||
           witness_text(pruning, step, summary.first).known != KNOWN_WHOLE;
}

/* The text of an element that stays must still be readable without what a lookup wrote in it. */
static bool marks_written_text(const Pruning *pruning, NodeId id) {
    if (!pruning->in_kept_text || !pruning->old->has_written)
        return false;
    for (NodeId end = tree_end(pruning->old, id); id < end; id++)
        if (tree_node(pruning->old, id)->outside_key != OUTSIDE_NEVER)
            return true;
    return false;
}

static void prune_sibling(Pruning *pruning, NodeId id) {
    const Plan *plan = pruning->evaluator->plan;
    Retained *all = pruning->pruner->retained.items;
    bool stays = marks_written_text(pruning, id);
    for (size_t i = 0; !stays && i < plan->retaining.count; i++)
        stays = must_stay_for(pruning, plan->retaining.items[i], &all[i], id);
    if (stays) {
        add_summaries(pruning);
        copy_nodes(pruning, id, tree_end(pruning->old, id));
        return;
    }
    for (size_t i = 0; i < plan->retaining.count; i++)
        summary_add(pruning->evaluator, plan->retaining.items[i]->need, &all[i].run, all[i].latest);
}

static void find_nearest(Pruning *pruning, NodeId last) {
    const Plan *plan = pruning->evaluator->plan;
    for (size_t i = 0; i < plan->retaining.count; i++) {
        const PlanStep *step = plan->retaining.items[i];
        size_t missing = step->retention == RETAIN_NEAREST ? step->limit : 0;
        NodeId *nearest = &pruning->pruner->retained.items[i].nearest;
        *nearest = NO_NODE;
        for (NodeId id = last; missing && id != NO_NODE;
             id = tree_node(pruning->old, id)->previous) {
            missing -= step_passes(pruning->evaluator, step, id) == TRUTH_YES;
            *nearest = id;
        }
    }
}

static bool lies_behind(const Pruning *pruning, NodeId id) {
    NodeId end = id < pruning->cursor ? tree_node(pruning->old, id)->end : 0;
    return end && end <= pruning->cursor;
}

/* Prunes the children of `parent` that lie wholly before the cursor. Returns where they end. */
static NodeId prune_children(Pruning *pruning, NodeId parent) {
    NodeId first = tree_content(pruning->old, parent), end = first, last = NO_NODE;
    copy_nodes(pruning, parent + 1, first);
    for (; lies_behind(pruning, end); end = tree_end(pruning->old, end))
        last = end;
    pruning->depth = tree_node(pruning->old, parent)->depth + 1;
    find_nearest(pruning, last);
    for (NodeId id = first; id < end; id = tree_end(pruning->old, id))
        prune_sibling(pruning, id);
    add_summaries(pruning);
    return end;
}

/* Copies a node that is open, or that ends after the cursor. */
static void copy_ancestor(Pruning *pruning, NodeId id) {
    TreeNode *node = tree_node(pruning->old, id);
    bool is_wanted = (node->bits & pruning->evaluator->plan->projection.outer_text) ||
                     node->outside_key != OUTSIDE_NEVER;
    if (node->has_text && !node->end && node->kind != NODE_TEXT &&
        (!is_wanted || (!node->is_awaited && tree_text(pruning->old, id).size > pruning->max_text)))
        tree_builder_drop_text(pruning->builder, node);
    pruning->in_kept_text |= node->has_text;
    copy_node(pruning, id);
}

/* Mends the ends of the cursor's ancestors, and the builder's list of open nodes. */
static void relink(Pruning *pruning, NodeId cursor) {
    Tree *kept = pruning->kept;
    NodeId old = pruning->cursor;
    for (NodeId id = cursor; id < kept->nodes.count && id;) {
        id = tree_node(kept, id)->parent;
        old = tree_node(pruning->old, old)->parent;
        NodeId end = tree_node(pruning->old, old)->end;
        tree_node(kept, id)->end = end ? end - pruning->cursor + cursor : 0;
    }
    for (size_t depth = 0; depth < pruning->builder->open.count; depth++) {
        OpenNode *open = &pruning->builder->open.items[depth];
        open->id = pruning->pruner->latest.items[depth];
        open->last_child = last_child(pruning, open->id, depth + 1);
    }
}

bool tree_prune(Pruner *pruner, TreeBuilder *builder, Evaluator *evaluator, NodeId *cursor,
                size_t max_text, size_t offset) {
    Tree *old = &builder->tree, *kept = &pruner->spare;
    Pruning pruning = {pruner, builder, evaluator, old, kept, *cursor, max_text, .offset = offset};
    pruner->latest.count = pruner->retained.count = 0;
    while (pruner->retained.count < evaluator->plan->retaining.count)
        if (!VECTOR_ADD(pruner->retained, (Retained){.run = NO_NODES}))
            return false;
    tree_clear(kept);
    kept->next_order = old->next_order;
    kept->has_details = old->has_details;
    kept->has_root = old->has_root;
    kept->has_written = old->has_written;
    for (NodeId id = 0; id < pruning.cursor; id = prune_children(&pruning, id))
        copy_ancestor(&pruning, id);
    *cursor = (NodeId)kept->nodes.count;
    copy_nodes(&pruning, pruning.cursor, (NodeId)old->nodes.count);
    if (evaluator->failed || kept->text.failed || kept->strings.failed)
        return false;
    relink(&pruning, *cursor);
    Tree pruned = *kept;
    *kept = *old;
    *old = pruned;
    tree_clear(kept);
    evaluator->round++;
    return true;
}

void pruner_free(Pruner *pruner) {
    tree_free(&pruner->spare);
    free(pruner->retained.items);
    free(pruner->latest.items);
}
