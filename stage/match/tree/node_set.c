#include "base/text.h"
#include "match/tree/evaluator.h"

static void set_clear(NodeSet *set) {
    set->nodes.count = 0;
    set->undecided = ALL_DECIDED;
}

static void set_add(Evaluator *evaluator, NodeSet *set, NodeId id) {
    evaluator->failed |= !VECTOR_ADD(set->nodes, id);
}

static void set_add_all(Evaluator *evaluator, NodeSet *set, const NodeSet *more) {
    FOR_EACH (id, more->nodes)
        set_add(evaluator, set, *id);
    set->undecided = smaller(set->undecided, more->undecided);
}

static int by_id(const void *left, const void *right) {
    NodeId a = *(const NodeId *)left, b = *(const NodeId *)right;
    return (a > b) - (a < b);
}

/* Puts the set in the document's order, with each node once. */
static void set_sort(NodeSet *set) {
    NodeId *ids = set->nodes.items;
    size_t count = set->nodes.count, kept = 1;
    while (kept < count && ids[kept - 1] < ids[kept])
        kept++;
    if (kept >= count)
        return;
    qsort(ids, count, sizeof *ids, by_id);
    kept = 1;
    for (size_t i = 1; i < count; i++)
        if (ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    set->nodes.count = kept;
}

/* ---- One step from one node ---- */

__attribute__((noinline)) static bool passes_by_name(const Tree *tree, const Step *test,
                                                     NodeId id) {
    NodeName name = {tree_node(tree, id)->kind, tree_name(tree, id), tree_uri(tree, id)};
    return step_takes_node(test, &name);
}

static inline Truth passes_predicates(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    Truth result = TRUTH_YES;
    Focus focus = {id, 1, 1, false};
    for (const PlanTerm *predicate = step->predicates; predicate != step->end;
         predicate = predicate->next) {
        Truth truth = evaluate_truth(evaluator, predicate, &focus);
        if (truth == TRUTH_NO)
            return truth;
        result = truth == TRUTH_UNDECIDED ? truth : result;
    }
    return result;
}

/* Many contexts have the same ancestor, which is tested only once. */
__attribute__((noinline)) static Truth ancestor_passes(Evaluator *evaluator, const PlanStep *step,
                                                       NodeId id) {
    StepCache *cache = step_cache(evaluator, step, id);
    if (!cache)
        return TRUTH_NO;
    if (cache->tested_round != evaluator->round || cache->tested != id) {
        cache->passes = passes_predicates(evaluator, step, id);
        cache->tested_round = evaluator->round;
        cache->tested = id;
    }
    return cache->passes;
}

Truth step_passes(Evaluator *evaluator, const PlanStep *step, NodeId id) {
    const Tree *tree = evaluator->tree;
    const TreeNode *node = tree_node(tree, id);
    if (!(node->bits & step->bits) || node->kind == NODE_SUMMARY ||
        (evaluator->plan->projection.shares_bits && !passes_by_name(tree, step->test, id)))
        return TRUTH_NO;
    Truth was_written =
        step->skips_written && tree->has_written ? node_was_written(evaluator, id) : TRUTH_NO;
    if (was_written == TRUTH_YES)
        return TRUTH_NO;
    Truth truth = step->predicates != step->end && axis_ascends(step->axis)
                      ? ancestor_passes(evaluator, step, id)
                      : passes_predicates(evaluator, step, id);
    return truth == TRUTH_YES && was_written == TRUTH_UNDECIDED ? TRUTH_UNDECIDED : truth;
}

StepCache *step_cache(Evaluator *evaluator, const PlanStep *step, NodeId anchor) {
    StepState *state = &evaluator->steps[step->index];
    size_t depth = tree_node(evaluator->tree, anchor)->depth;
    while (state->caches.count <= depth)
        if (!VECTOR_ADD(state->caches, (StepCache){0})) {
            evaluator->failed = true;
            return NULL;
        }
    return &state->caches.items[depth];
}

/* Keeps the nodes of a list that pass `predicates`. The list ends before its first undecided
 * node, since the positions after that one are not known. */
static void filter_list(Evaluator *evaluator, NodeSet *list, const PlanTerm *predicates,
                        bool is_reverse) {
    for (const PlanTerm *predicate = predicates; predicate; predicate = predicate->next) {
        Focus focus = {.size = (uint32_t)list->nodes.count,
                       .size_may_grow = list->undecided != ALL_DECIDED};
        list->nodes.count = 0;
        for (focus.position = 1; focus.position <= focus.size; focus.position++) {
            focus.node = list->nodes.items[focus.position - 1];
            Truth truth = evaluate_truth(evaluator, predicate, &focus);
            if (truth == TRUTH_UNDECIDED) {
                list->undecided = is_reverse ? 0 : tree_node(evaluator->tree, focus.node)->order;
                break;
            }
            if (truth == TRUTH_YES)
                list->nodes.items[list->nodes.count++] = focus.node;
        }
    }
}

static void apply_limit(NodeSet *list, size_t limit) {
    if (list->nodes.count >= limit)
        *list = (NodeSet){{list->nodes.items, limit, list->nodes.capacity}, ALL_DECIDED};
}

/* Lists the nodes on the axis that pass, up to the step's limit or to the first undecided one.
 * Returns the first that did not fail, or NO_NODE. If the walk gets past the node at which
 * `earlier` began, it takes the rest from there. */
static NodeId gather(Evaluator *evaluator, const PlanStep *step, NodeId context,
                     const StepCache *earlier) {
    const Tree *tree = evaluator->tree;
    NodeSet *list = &evaluator->steps[step->index].list;
    set_clear(list);
    NodeId id = tree_axis_first(tree, step->axis, context);
    for (; id != NO_NODE && list->nodes.count < step->limit;
         id = tree_axis_next(tree, step->axis, context, id)) {
        if (earlier && id < earlier->at) {
            set_add_all(evaluator, list, &earlier->set);
            break;
        }
        Truth truth = step_passes(evaluator, step, id);
        if (truth == TRUTH_UNDECIDED) {
            list->undecided = axis_is_reverse(step->axis) ? 0 : tree_node(tree, id)->order;
            break;
        }
        if (truth == TRUTH_YES)
            set_add(evaluator, list, id);
    }
    if (id == NO_NODE && tree_axis_may_grow(tree, step, context))
        list->undecided = tree->next_order;
    apply_limit(list, step->limit);
    return list->nodes.count ? list->nodes.items[0] : id;
}

/* Whether an ancestor of `earlier` that passes the step precedes `context`. */
static bool ancestor_has_ended(Evaluator *evaluator, const PlanStep *step, NodeId earlier,
                               NodeId context) {
    const Tree *tree = evaluator->tree;
    for (NodeId id = tree_node(tree, earlier)->parent; tree_end(tree, id) <= context;
         id = tree_node(tree, id)->parent)
        if (step_passes(evaluator, step, id) != TRUTH_NO)
            return true;
    return false;
}

/* Like gather, but does not walk again over the nodes that the last call found no use for. */
static void gather_sideways(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    NodeId parent = tree_sideways_anchor(evaluator->tree, step->axis, context);
    NodeSet *list = &evaluator->steps[step->index].list;
    StepCache *cache = step_cache(evaluator, step, parent);
    set_clear(list);
    if (!cache)
        return;
    bool goes_on = cache_is_for(evaluator, cache, parent);
    bool is_reverse = axis_is_reverse(step->axis);
    NodeId at = is_reverse ? context : tree_end(evaluator->tree, context);
    goes_on =
        goes_on && cache->at <= at &&
        !(step->axis == AXIS_PRECEDING && ancestor_has_ended(evaluator, step, cache->at, context));
    if (goes_on && !is_reverse && at <= cache->witness) {
        set_add_all(evaluator, list, &cache->set);
        return;
    }
    cache->witness = gather(evaluator, step, context, goes_on && is_reverse ? cache : NULL);
    cache->round = evaluator->round;
    cache->anchor = parent;
    cache->at = at;
    set_clear(&cache->set);
    set_add_all(evaluator, &cache->set, list);
}

const NodeSet *step_list(Evaluator *evaluator, const PlanStep *step, NodeId context) {
    NodeSet *list = &evaluator->steps[step->index].list;
    if (step->limit != SIZE_MAX &&
        tree_sideways_anchor(evaluator->tree, step->axis, context) != NO_NODE)
        gather_sideways(evaluator, step, context);
    else
        gather(evaluator, step, context, NULL);
    filter_list(evaluator, list, step->end, axis_is_reverse(step->axis));
    return list;
}

/* ---- One step from a set ---- */

static bool set_has(const NodeSet *set, NodeId id) {
    return bsearch(&id, set->nodes.items, set->nodes.count, sizeof id, by_id);
}

/* Adds what a step that is not listed selects from `context`, which is one of `contexts`. */
static void add_selected(Evaluator *evaluator, const PlanStep *step, NodeId context,
                         const NodeSet *contexts, NodeSet *out) {
    const Tree *tree = evaluator->tree;
    /* Along these axes, another context goes on from where it stands. */
    bool may_meet = contexts->nodes.count > 1 &&
                    (axis_is_among_siblings(step->axis) || step->axis == AXIS_ANCESTOR);
    for (NodeId id = tree_axis_first(tree, step->axis, context); id != NO_NODE;
         id = tree_axis_next(tree, step->axis, context, id)) {
        Truth truth = step_passes(evaluator, step, id);
        if (truth == TRUTH_YES)
            set_add(evaluator, out, id);
        if (truth == TRUTH_UNDECIDED)
            out->undecided = smaller(out->undecided, tree_node(tree, id)->order);
        if (may_meet && set_has(contexts, id))
            return;
    }
    if (step_may_grow(evaluator, step, context))
        out->undecided = smaller(out->undecided, tree->next_order);
}

/* Whether another of `contexts` selects all that the one at `index` does. `*covered` is the end of
 * the latest earlier one for which this was false. */
static bool is_covered(const Tree *tree, const PlanStep *step, const NodeSet *contexts,
                       size_t index, NodeId *covered) {
    NodeId id = contexts->nodes.items[index], end = tree_end(tree, id);
    if (step->axis == AXIS_PRECEDING)
        return index + 1 < contexts->nodes.count;
    bool is_inside = index && id < *covered;
    if (axis_descends(step->axis) ? is_inside && !node_is_in_tag(tree_node(tree, id))
                                  : step->axis == AXIS_FOLLOWING && index && end >= *covered)
        return true;
    *covered = axis_descends(step->axis) && is_inside ? *covered : end;
    return false;
}

static void select_step(Evaluator *evaluator, const PlanStep *step, const NodeSet *contexts,
                        NodeSet *out) {
    set_clear(out);
    if (contexts->undecided != ALL_DECIDED && !axis_is_reverse(step->axis))
        out->undecided = contexts->undecided;
    else if (contexts->undecided != ALL_DECIDED)
        out->undecided = 0;
    NodeId covered = 0;
    for (size_t i = 0; i < contexts->nodes.count && !evaluator->failed; i++) {
        if (step->is_listed)
            set_add_all(evaluator, out, step_list(evaluator, step, contexts->nodes.items[i]));
        else if (!is_covered(evaluator->tree, step, contexts, i, &covered))
            add_selected(evaluator, step, contexts->nodes.items[i], contexts, out);
        if (out->nodes.count > 2 * evaluator->tree->nodes.count)
            set_sort(out);
    }
    set_sort(out);
}

/* ---- Expressions ---- */

/* Follows the steps before `end` from the nodes in the `set` of the path's state. */
static const NodeSet *follow_steps(Evaluator *evaluator, const PlanTerm *path,
                                   const PlanStep *first, const PlanStep *end) {
    TermState *state = &evaluator->terms[path->index];
    NodeSet *set = &state->set, *spare = &state->spare;
    for (const PlanStep *step = first; step != end; step = step->next) {
        select_step(evaluator, step, set, spare);
        NodeSet *selected = spare;
        spare = set;
        set = selected;
    }
    return set;
}

const NodeSet *select_steps(Evaluator *evaluator, const PlanTerm *path, const PlanStep *first,
                            const PlanStep *end, NodeId context) {
    TermState *state = &evaluator->terms[path->index];
    state->round = 0;
    set_clear(&state->set);
    set_add(evaluator, &state->set, context);
    return follow_steps(evaluator, path, first, end);
}

static const NodeSet *select_path(Evaluator *evaluator, const PlanTerm *path, const Focus *focus) {
    NodeSet *set = &evaluator->terms[path->index].set;
    set_clear(set);
    if (path->operands)
        set_add_all(evaluator, set, evaluate_term(evaluator, path->operands, focus).set);
    else
        set_add(evaluator, set, path->absolute ? 0 : focus->node);
    if (path->predicates) {
        while (set->nodes.count &&
               tree_node(evaluator->tree, VECTOR_LAST(set->nodes))->order > set->undecided)
            set->nodes.count--;
        apply_limit(set, path->limit);
        filter_list(evaluator, set, path->predicates, false);
    }
    return follow_steps(evaluator, path, path->steps, NULL);
}

static int by_value(const void *left, const void *right, void *tree) {
    int order = slice_compare(tree_text(tree, *(const NodeId *)left),
                              tree_text(tree, *(const NodeId *)right));
    return order ? order : by_id(left, right);
}

static void index_ids(Evaluator *evaluator) {
    Tree *tree = evaluator->tree;
    evaluator->ids.count = 0;
    evaluator->ids_round = evaluator->round;
    for (NodeId id = 0; id < tree->nodes.count; id++)
        if (tree_node(tree, id)->is_id)
            evaluator->failed |= !VECTOR_ADD(evaluator->ids, id);
    if (evaluator->ids.count > 1)
        qsort_r(evaluator->ids.items, evaluator->ids.count, sizeof(NodeId), by_value, tree);
}

/* Adds the first element with each of the IDs that `text` lists. */
static void add_identified(Evaluator *evaluator, Slice text, NodeSet *out) {
    const Tree *tree = evaluator->tree;
    const NodeId *ids = evaluator->ids.items;
    for (size_t at = 0; at < text.size; at++) {
        Slice word = {text.data + at, 0};
        for (; at < text.size && !is_xml_space(text.data[at]); at++)
            word.size++;
        size_t low = 0, high = word.size ? evaluator->ids.count : 0, count = high;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (slice_compare(tree_text(tree, ids[middle]), word) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < count && slice_equal(tree_text(tree, ids[low]), word))
            set_add(evaluator, out, tree_node(tree, ids[low])->parent);
    }
}

/* A plan with id() is evaluated only when the document is whole. */
static void select_identified(Evaluator *evaluator, const PlanTerm *call, const Focus *focus,
                              NodeSet *out) {
    if (evaluator->ids_round != evaluator->round)
        index_ids(evaluator);
    Value argument = evaluate_term(evaluator, call->operands, focus);
    if (call->operands->type != TYPE_NODES) {
        add_identified(evaluator, argument.text, out);
        return;
    }
    FOR_EACH (id, argument.set->nodes)
        add_identified(evaluator, tree_text(evaluator->tree, *id), out);
}

const NodeSet *select_nodes(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    if (term->kind == TERM_PATH)
        return select_path(evaluator, term, focus);
    NodeSet *set = &evaluator->terms[term->index].set;
    set_clear(set);
    if (term->kind == TERM_ID)
        select_identified(evaluator, term, focus, set);
    else
        for (const PlanTerm *operand = term->operands; operand; operand = operand->next)
            set_add_all(evaluator, set, evaluate_term(evaluator, operand, focus).set);
    set_sort(set);
    return set;
}
