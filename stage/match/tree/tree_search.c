#include "match/tree/tree_search.h"

/* The queue is given this much at a time, so that its memory does not follow the tree's. */
enum { BATCH_MATCHES = 4096, BATCH_BYTES = 1 << 20 };

bool tree_search_init(TreeSearch *search, const Query *query, const Addresses *addresses,
                      size_t *listeners) {
    *search = (TreeSearch){.builder = {.query = query, .addresses = addresses},
                           .shared = calloc(query->parts.count + 1, sizeof(SharedValue))};
    search->builder.listeners = listeners;
    return evaluator_init(&search->evaluator, &query->plan, &search->builder.tree, addresses) &&
           search->shared;
}

bool tree_search_reset(TreeSearch *search) {
    search->evaluator.tested = search->queued = search->pruned_at = 0;
    search->branch = search->next_place = search->pruned_offset = 0;
    search->searched_size = search->searched_offset = 0;
    search->evaluator.failed = search->has_more = false;
    return tree_builder_reset(&search->builder);
}

void tree_search_free(TreeSearch *search) {
    tree_builder_free(&search->builder);
    evaluator_free(&search->evaluator);
    pruner_free(&search->pruner);
    free(search->shared);
}

/* ---- Testing elements ---- */

static Truth matches_head(Evaluator *evaluator, const PlanStep *step, NodeId id);

/* Whether the steps before `step` reach `id` or, if `step` descends, an ancestor of `id`. */
static Truth matches_before(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    StepCache *cache = step_cache(evaluator, step, id);
    if (!cache)
        return TRUTH_NO;
    Truth result = TRUTH_NO;
    for (NodeId at = id; at != NO_NODE && result != TRUTH_YES;
         at = axis_descends(step->axis) ? tree_node(evaluator->tree, at)->parent : NO_NODE) {
        const StepCache *outer = step_cache(evaluator, step, at);
        bool is_known = cache_is_for(evaluator, outer, at);
        Truth truth = is_known ? outer->truth : matches_head(evaluator, step->previous, at);
        result = truth == TRUTH_NO ? result : truth;
        if (is_known)
            break;
    }
    cache->round = evaluator->round;
    cache->anchor = id;
    cache->truth = result;
    return result;
}

/* Whether a Branch's head, up to and including `step`, reaches the node. */
static Truth matches_head(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    if (!step)
        return id == 0 ? TRUTH_YES : TRUTH_NO;
    Truth own = step_passes(evaluator, step, id);
    if (own == TRUTH_NO || (!step->follows_tests && !evaluator->plan->projection.shares_bits))
        return own;
    if (step->axis == AXIS_CHILD || step->axis == AXIS_DESCENDANT)
        id = tree_node(evaluator->tree, id)->parent;
    Truth before = id == NO_NODE ? TRUTH_NO : matches_before(evaluator, step, id);
    return before == TRUTH_YES ? own : before;
}

static void select_target(Tree *tree, NodeId id, TargetStats *stats) {
    TreeNode *node = tree_node(tree, id);
    if (node->kind != NODE_ELEMENT && node->kind != NODE_ATTRIBUTE)
        return;
    node->is_selected = true;
    tree_node(tree, node->kind == NODE_ELEMENT ? id : node->parent)->is_target = true;
    stats->matches++;
    stats->ever_matched = true;
}

/* Selects what the branch reaches from the node `id`. False if that is undecided. */
static bool test_branch(Evaluator *evaluator, const Branch *branch, NodeId id, TargetStats *stats) {
    Truth truth = matches_head(evaluator, branch->head, id);
    if (truth == TRUTH_NO)
        return true;
    if (!branch->tail) {
        if (truth == TRUTH_YES)
            select_target(evaluator->tree, id, stats);
        return truth == TRUTH_YES;
    }
    const NodeSet *set = evaluate_term(evaluator, branch->tail, &(Focus){id, 1, 1, false}).set;
    if (set->undecided != ALL_DECIDED || (set->nodes.count && truth == TRUTH_UNDECIDED))
        return false;
    FOR_EACH (selected, set->nodes)
        select_target(evaluator->tree, *selected, stats);
    return true;
}

static void test_elements(TreeSearch *search, TargetStats *target_stats) {
    Evaluator *evaluator = &search->evaluator;
    const Plan *plan = evaluator->plan;
    for (; evaluator->tested < evaluator->tree->nodes.count; evaluator->tested++) {
        const TreeNode *node = tree_node(evaluator->tree, evaluator->tested);
        if (node->kind > NODE_ELEMENT || (evaluator->tested && !(node->bits & plan->head_bits)))
            continue;
        for (; search->branch < plan->branches.count; search->branch++) {
            const Branch *branch = &plan->branches.items[search->branch];
            if (!test_branch(evaluator, branch, evaluator->tested, &target_stats[branch->target]))
                return;
        }
        search->branch = 0;
    }
}

/* ---- Queueing targets ---- */

/* Queues the targets in one element's start tag. The result is that of tree_match_add. */
static Truth queue_element(TreeSearch *search, const SearchRound *round, NodeId element,
                           size_t text_mark) {
    const Query *query = search->builder.query;
    const Tree *tree = &search->builder.tree;
    NodeId end = tree_node(tree, element)->end;
    if (query->take_node ? !end || end > search->evaluator.tested : query->needs_end && !end)
        return TRUTH_UNDECIDED;
    end = query->selects_attributes ? tree_content(tree, element) : element + 1;
    for (NodeId id = element; id < end; id++) {
        if (!tree_node(tree, id)->is_selected)
            continue;
        if (query->take_node && !query->take_node(query->node_context, tree, id))
            return TRUTH_NO;
        Truth truth =
            query->take_node ? TRUTH_YES : tree_match_add(search, round, element, id, text_mark);
        if (truth != TRUTH_YES)
            return truth;
        tree_node(tree, id)->is_selected = false;
    }
    return TRUTH_YES;
}

static bool queue_targets(TreeSearch *search, const SearchRound *round) {
    const Tree *tree = &search->builder.tree;
    const MatchQueue *queue = round->queue;
    size_t text_mark = match_queue_text_end(queue), first = queue->matches.count;
    size_t most_bytes = SIZE_MAX;
    for (size_t i = 0; i <= search->builder.query->parts.count; i++)
        search->shared[i] = (SharedValue){.source = SLICE("")};
    for (search->has_more = false; search->queued < search->evaluator.tested; search->queued++) {
        const TreeNode *node = tree_node(tree, search->queued);
        if (node->is_target) {
            size_t bytes = queue->text.size + match_queue_kept_size(queue);
            /* What the first target brings does not count, since the next may share it. */
            if (most_bytes == SIZE_MAX && queue->matches.count > first)
                most_bytes = bytes + BATCH_BYTES;
            search->has_more = queue->matches.count - first >= BATCH_MATCHES || bytes > most_bytes;
            Truth truth = search->has_more
                              ? TRUTH_UNDECIDED
                              : queue_element(search, round, search->queued, text_mark);
            if (truth != TRUTH_YES)
                return truth == TRUTH_UNDECIDED;
        }
        search->next_place += node->kind == NODE_ELEMENT && node->place != NO_NODE;
    }
    return true;
}

/* ---- When to search ---- */

/* A search takes time in proportion to the tree, so it waits until enough is new. */
static bool is_due(const TreeSearch *search, const SearchRound *round) {
    const Tree *tree = &search->builder.tree;
    if (tree->nodes.count == 0)
        return false;
    if (tree_node(tree, 0)->end || search->evaluator.plan->needs_document)
        return tree_node(tree, 0)->end;
    enum { SMALL = 4096 };
    size_t old = search->searched_size, limit = limits_held_nodes(round->hold);
    size_t added = tree_size(tree) - smaller(old, tree_size(tree));
    size_t read = round->offset - search->searched_offset;
    return round->is_urgent || old < SMALL || added + read >= old / 2 ||
           added >= (limit - smaller(limit, old)) / 2;
}

static bool prune(TreeSearch *search, const SearchRound *round) {
    enum { SPARE_TEXT_SHARE = 16 };
    if (search->queued != search->pruned_at || search->queued == search->builder.tree.nodes.count) {
        NodeId ahead = search->evaluator.tested - search->queued;
        if (!tree_prune(&search->pruner, &search->builder, &search->evaluator, &search->queued,
                        limits_held_memory(round->hold) / SPARE_TEXT_SHARE, round->offset))
            return false;
        search->evaluator.tested = search->queued + ahead;
        search->pruned_at = search->queued;
        search->pruned_offset = round->offset;
        search->next_place = 0;
    }
    search->searched_size = tree_size(&search->builder.tree);
    search->searched_offset = round->offset;
    return true;
}

SearchResult tree_search_run(TreeSearch *search, const SearchRound *round) {
    Tree *tree = &search->builder.tree;
    if (!search->has_more) {
        if (!is_due(search, round))
            return SEARCH_DONE;
        search->evaluator.round++;
        test_elements(search, round->target_stats);
    }
    if (search->evaluator.failed || !queue_targets(search, round))
        return search->builder.query->take_node && !search->evaluator.failed ? SEARCH_REFUSED
                                                                             : SEARCH_NO_MEMORY;
    if (search->has_more)
        return SEARCH_DONE;
    if (!tree_node(tree, 0)->end)
        return prune(search, round) ? SEARCH_DONE : SEARCH_NO_MEMORY;
    if (search->queued == tree->nodes.count)
        tree_clear(tree);
    return SEARCH_DONE;
}
