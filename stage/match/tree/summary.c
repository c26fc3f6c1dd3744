#include "base/text.h"
#include "match/tree/evaluator.h"

/* A scan of this many nodes costs no more than a look at a cache. */
enum { SHORT_SCAN = 8 };

static size_t order_of(const Evaluator *evaluator, NodeId id) {
    return id == NO_NODE ? SIZE_MAX : tree_node(evaluator->tree, id)->order;
}

static bool texts_differ(Evaluator *evaluator, NodeId a, NodeId b) {
    Value one = string_value(evaluator, a, true, &evaluator->scratch);
    Value other = string_value(evaluator, b, true, &evaluator->other_scratch);
    return one.known == KNOWN_WHOLE && other.known == KNOWN_WHOLE &&
           !slice_equal(text_trim(one.text), text_trim(other.text));
}

__attribute__((noinline)) static NodeId find_other(Evaluator *evaluator, NodeSummary early,
                                                   NodeSummary late) {
    if (early.other != NO_NODE)
        return early.other;
    return texts_differ(evaluator, early.first, late.first) ? late.first : late.other;
}

void summary_add(Evaluator *evaluator, Need need, NodeSummary *sum, NodeSummary more) {
    sum->undecided = smaller(sum->undecided, more.undecided);
    if (more.count == 0)
        return;
    if (sum->count == 0) {
        sum->first = more.first;
        sum->other = more.other;
    } else if (need == NEED_FIRST || need == NEED_FIRST_AND_OTHER) {
        bool comes_first = order_of(evaluator, more.first) < order_of(evaluator, sum->first);
        if (need == NEED_FIRST_AND_OTHER)
            sum->other =
                comes_first ? find_other(evaluator, more, *sum) : find_other(evaluator, *sum, more);
        sum->first = comes_first ? more.first : sum->first;
    }
    sum->count += more.count;
}

static bool is_nothing(NodeSummary summary) {
    return summary.count == 0 && summary.undecided == ALL_DECIDED;
}

/* Notes that nodes from `order` on may yet turn out to pass `step`. */
static void note_undecided(const PlanStep *step, NodeSummary *summary, size_t order) {
    if (order != ALL_DECIDED)
        summary->undecided = step->stays_below ? smaller(summary->undecided, order) : 0;
}

static inline NodeSummary summarise_rest(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    return step->next ? summarise_steps(evaluator, step->next, id)
                      : (NodeSummary){1, id, NO_NODE, ALL_DECIDED};
}

NodeSummary summarise_through(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    const TreeNode *node = tree_node(evaluator->tree, id);
    if (node->kind == NODE_SUMMARY)
        return node->step == step->index ? (NodeSummary){node->count, id, NO_NODE, ALL_DECIDED}
                                         : NO_NODES;
    Truth truth = node->bits & step->bits ? step_passes(evaluator, step, id) : TRUTH_NO;
    NodeSummary summary = truth == TRUTH_NO ? NO_NODES : summarise_rest(evaluator, step, id);
    if (truth == TRUTH_UNDECIDED && !is_nothing(summary)) {
        summary = NO_NODES;
        note_undecided(step, &summary, node->order);
    }
    return summary;
}

/* Whether neither `next`, nor a node after it in the document, can change what is needed. */
static bool is_enough(const Evaluator *evaluator, const PlanStep *step, NodeSummary summary,
                      NodeId next) {
    if (summary.count == 0 || step->need == NEED_COUNT)
        return false;
    if (step->need == NEED_ANY)
        return true;
    /* Each of many targets would otherwise compare all its later siblings. */
    bool has_looked =
        summary.other != NO_NODE ||
        (!axis_stays_below(step->axis) && !axis_is_reverse(step->axis) && summary.count > 1);
    return step->stays_below && (step->need == NEED_FIRST || has_looked) &&
           tree_node(evaluator->tree, next)->kind != NODE_SUMMARY &&
           order_of(evaluator, summary.first) < order_of(evaluator, next);
}

bool step_may_grow(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    if (!tree_axis_may_grow(evaluator->tree, step, context))
        return false;
    if (step->axis != AXIS_CHILD || step->limit == SIZE_MAX)
        return true;
    NodeId end = tree_end(evaluator->tree, context);
    return summarise_before(evaluator, step->counter, context, end).count < step->limit;
}

/* Walks along the step's axis. Sets `*witness` to the first node that adds anything. */
static NodeSummary scan(Evaluator *evaluator, const PlanStep *step, NodeId context,
                        NodeId *witness) {
    const Tree *tree = evaluator->tree;
    bool is_in_order = !axis_is_reverse(step->axis) || step->need == NEED_ANY;
    NodeSummary summary = NO_NODES;
    *witness = NO_NODE;
    for (NodeId id = tree_axis_first(tree, step->axis, context); id != NO_NODE;
         id = tree_axis_next(tree, step->axis, context, id)) {
        if (is_in_order && is_enough(evaluator, step, summary, id))
            return summary;
        NodeSummary more = summarise_through(evaluator, step, id);
        if (is_nothing(more))
            continue;
        *witness = *witness == NO_NODE ? id : *witness;
        summary_add(evaluator, step->need, &summary, more);
    }
    if (step_may_grow(evaluator, step, context))
        note_undecided(step, &summary, tree->next_order);
    return summary;
}

static NodeSummary summarise_listed(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    const NodeSet *list = step_list(evaluator, step, context);
    NodeSummary summary = NO_NODES;
    note_undecided(step, &summary, list->undecided);
    for (size_t i = 0; i < list->nodes.count && !(step->need == NEED_ANY && summary.count); i++)
        summary_add(evaluator, step->need, &summary,
                    summarise_rest(evaluator, step, list->nodes.items[i]));
    return summary;
}

/* For a step that goes up or down. */
static NodeSummary summarise_vertical(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    NodeId witness;
    if (tree_end(evaluator->tree, context) - context <= SHORT_SCAN && !step->next &&
        !step->is_listed)
        return scan(evaluator, step, context, &witness);
    StepCache *cache = step_cache(evaluator, step, context);
    if (!cache)
        return NO_NODES;
    if (!cache_is_for(evaluator, cache, context)) {
        cache->summary = step->is_listed ? summarise_listed(evaluator, step, context)
                                         : scan(evaluator, step, context, &witness);
        cache->round = evaluator->round;
        cache->anchor = context;
    }
    return cache->summary;
}

/* The sum over the siblings, or for the axis following all the nodes, from `id` up to `end`. */
static NodeSummary count_between(Evaluator *evaluator, const PlanStep *step, NodeId id,
                                 NodeId end) {
    const Tree *tree = evaluator->tree;
    NodeSummary summary = NO_NODES;
    for (; id < end; id = step->axis == AXIS_FOLLOWING ? id + 1 : tree_end(tree, id))
        if (!node_is_in_tag(tree_node(tree, id)))
            summary_add(evaluator, NEED_COUNT, &summary, summarise_through(evaluator, step, id));
    return summary;
}

/* Moves a cache of earlier siblings back to `end`. False if it must start afresh. */
static bool move_back(Evaluator *evaluator, const PlanStep *step, StepCache *cache, NodeId end) {
    if (cache->witness < end)
        return true;
    if (step->need != NEED_COUNT || cache->summary.undecided != ALL_DECIDED)
        return false;
    cache->summary.count -= count_between(evaluator, step, end, cache->at).count;
    cache->at = end;
    cache->witness = end - 1;
    return true;
}

NodeSummary summarise_before(Evaluator *evaluator, const PlanStep *step, NodeId parent,
                             NodeId end) {
    const Tree *tree = evaluator->tree;
    StepCache *cache = step_cache(evaluator, step, parent);
    if (!cache)
        return NO_NODES;
    if (!cache_is_for(evaluator, cache, parent) ||
        (end < cache->at && !move_back(evaluator, step, cache, end))) {
        cache->round = evaluator->round;
        cache->anchor = cache->witness = parent;
        cache->at = tree_content(tree, parent);
        cache->summary = NO_NODES;
    }
    for (; cache->at < end && !is_enough(evaluator, step, cache->summary, cache->at);
         cache->at = tree_end(tree, cache->at)) {
        NodeSummary more = summarise_through(evaluator, step, cache->at);
        cache->witness = is_nothing(more) ? cache->witness : cache->at;
        summary_add(evaluator, step->need, &cache->summary, more);
    }
    return cache->summary;
}

/* Moves a cache of later siblings to those from the index `start` on. False if it must start
 * afresh. */
static bool move_start(Evaluator *evaluator, const PlanStep *step, StepCache *cache, NodeId start) {
    if (start >= cache->at && start <= cache->witness)
        return true;
    if (step->need != NEED_COUNT)
        return false;
    if (start < cache->at) {
        summary_add(evaluator, NEED_COUNT, &cache->summary,
                    count_between(evaluator, step, start, cache->at));
    } else {
        NodeSummary passed = count_between(evaluator, step, cache->at, start);
        if (passed.undecided != ALL_DECIDED)
            return false;
        cache->summary.count -= passed.count;
    }
    cache->at = cache->witness = start;
    return true;
}

/* What precedes a later context is what preceded the last one, and what has ended since. */
static NodeSummary summarise_preceding(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    const Tree *tree = evaluator->tree;
    StepCache *cache = step_cache(evaluator, step, 0);
    if (!cache)
        return NO_NODES;
    if (!cache_is_for(evaluator, cache, 0) || context < cache->at) {
        cache->round = evaluator->round;
        cache->anchor = cache->at = 0;
        cache->summary = NO_NODES;
    }
    for (NodeId id = tree_node(tree, cache->at)->parent;
         id != NO_NODE && tree_end(tree, id) <= context; id = tree_node(tree, id)->parent)
        summary_add(evaluator, step->need, &cache->summary, summarise_through(evaluator, step, id));
    for (; cache->at < context; cache->at++)
        if (!node_is_in_tag(tree_node(tree, cache->at)) && tree_end(tree, cache->at) <= context)
            summary_add(evaluator, step->need, &cache->summary,
                        summarise_through(evaluator, step, cache->at));
    return cache->summary;
}

static NodeSummary summarise_after(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    NodeId parent = tree_sideways_anchor(evaluator->tree, step->axis, context);
    if (parent == NO_NODE)
        return NO_NODES;
    NodeId start = tree_end(evaluator->tree, context);
    StepCache *cache = step_cache(evaluator, step, parent);
    if (!cache)
        return NO_NODES;
    if (!cache_is_for(evaluator, cache, parent) || !move_start(evaluator, step, cache, start)) {
        cache->summary = scan(evaluator, step, context, &cache->witness);
        cache->round = evaluator->round;
        cache->anchor = parent;
        cache->at = start;
    }
    return cache->summary;
}

NodeSummary summarise_steps(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    const TreeNode *node = tree_node(evaluator->tree, context);
    if (step->is_listed)
        return axis_goes_sideways(step->axis) ? summarise_listed(evaluator, step, context)
                                              : summarise_vertical(evaluator, step, context);
    switch (step->axis) {
    case AXIS_SELF:
        return summarise_through(evaluator, step, context);
    case AXIS_PARENT:
        return context ? summarise_through(evaluator, step, node->parent) : NO_NODES;
    case AXIS_PRECEDING_SIBLING:
        return context && !node_is_in_tag(node)
                   ? summarise_before(evaluator, step, node->parent, context)
                   : NO_NODES;
    case AXIS_PRECEDING:
        return summarise_preceding(evaluator, step, context);
    case AXIS_FOLLOWING_SIBLING:
    case AXIS_FOLLOWING:
        return summarise_after(evaluator, step, context);
    default:
        return summarise_vertical(evaluator, step, context);
    }
}

static NodeSummary summarise_set(Evaluator *evaluator, Need need, const NodeSet *set) {
    NodeSummary summary = {set->nodes.count, set->nodes.count ? set->nodes.items[0] : NO_NODE,
                           NO_NODE, set->undecided};
    for (size_t i = 1; need == NEED_FIRST_AND_OTHER && i < set->nodes.count; i++)
        if (texts_differ(evaluator, summary.first, set->nodes.items[i])) {
            summary.other = set->nodes.items[i];
            break;
        }
    return summary;
}

NodeSummary summarise_term(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    if (!term->is_summarised)
        return summarise_set(evaluator, term->need, evaluate_term(evaluator, term, focus).set);
    if (term->kind == TERM_PATH) {
        NodeId start = term->absolute ? 0 : focus->node;
        return term->steps ? summarise_steps(evaluator, term->steps, start)
                           : (NodeSummary){1, start, NO_NODE, ALL_DECIDED};
    }
    NodeSummary summary = NO_NODES;
    for (const PlanTerm *operand = term->operands; operand; operand = operand->next)
        summary_add(evaluator, term->need, &summary, summarise_term(evaluator, operand, focus));
    return summary;
}
