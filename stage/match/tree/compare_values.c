/* XPath's comparisons. A large set of nodes is compared through a sorted index of its values, which
 * serves every context that has the same siblings, so that a test such as
 * not(. = preceding-sibling::k) does not take quadratic time. */
#include "match/tree/evaluator.h"

#include <math.h>

/* Fewer nodes than this are compared one by one. */
enum { MIN_INDEXED = 16 };

#define NO_RANK UINT32_MAX

static Truth compare_texts(Value a, Operator joiner, Value b) {
    if (a.known == KNOWN_WHOLE && b.known == KNOWN_WHOLE)
        return truth_if(slice_equal(a.text, b.text) == (joiner == OPERATOR_EQUAL));
    Value whole = a.known == KNOWN_WHOLE ? a : b, start = a.known == KNOWN_WHOLE ? b : a;
    bool differ = whole.known == KNOWN_WHOLE && !slice_starts(whole.text, start.text);
    return differ ? truth_if(joiner == OPERATOR_UNEQUAL) : TRUTH_UNDECIDED;
}

static bool numbers_compare(double a, Operator joiner, double b) {
    switch (joiner) {
    case OPERATOR_EQUAL:
        return a == b;
    case OPERATOR_UNEQUAL:
        return a != b;
    case OPERATOR_LESS:
        return a < b;
    case OPERATOR_LESS_OR_EQUAL:
        return a <= b;
    case OPERATOR_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

static Truth compare_numbers(Value a, Operator joiner, Value b) {
    bool holds = numbers_compare(a.number, joiner, b.number);
    if (a.known == KNOWN_WHOLE && b.known == KNOWN_WHOLE)
        return truth_if(holds);
    /* Once the number that may still rise is the greater one, the answer cannot change. */
    bool is_final = (a.known == KNOWN_START && b.known == KNOWN_WHOLE && a.number > b.number) ||
                    (b.known == KNOWN_START && a.known == KNOWN_WHOLE && b.number > a.number);
    bool is_reached = a.number == b.number &&
                      ((a.known == KNOWN_START && b.known == KNOWN_WHOLE &&
                        (joiner == OPERATOR_GREATER_OR_EQUAL || joiner == OPERATOR_LESS)) ||
                       (b.known == KNOWN_START && a.known == KNOWN_WHOLE &&
                        (joiner == OPERATOR_LESS_OR_EQUAL || joiner == OPERATOR_GREATER)));
    return is_final || is_reached ? truth_if(holds) : TRUTH_UNDECIDED;
}

static Truth compare_values(const PlanTerm *comparison, Value a, Value b) {
    Operator joiner = comparison->operands->next->joiner;
    return comparison->compares_text ? compare_texts(a, joiner, b) : compare_numbers(a, joiner, b);
}

/* The value of one node of `operand`. */
static Value node_value(Evaluator *evaluator, const PlanTerm *comparison, const PlanTerm *operand,
                        NodeId id) {
    Value text = string_value(evaluator, id, comparison->skips_written,
                              &evaluator->terms[operand->index].text);
    return comparison->compares_text ? text : number_of_text(evaluator, text);
}

/* An operand as a comparison sees it: one value, or one for each node. */
typedef struct {
    const PlanTerm *term;
    Value value;
} Compared;

static size_t compared_count(const Compared *operand) {
    return operand->term->type == TYPE_NODES ? operand->value.set->nodes.count : 1;
}

static bool compared_may_grow(const Compared *operand) {
    return operand->term->type == TYPE_NODES && operand->value.set->undecided != ALL_DECIDED;
}

static Value compared_at(Evaluator *evaluator, const PlanTerm *comparison, const Compared *operand,
                         size_t index) {
    return operand->term->type == TYPE_NODES ? node_value(evaluator, comparison, operand->term,
                                                          operand->value.set->nodes.items[index])
                                             : operand->value;
}

static Truth compare_one_by_one(Evaluator *evaluator, const PlanTerm *comparison, Compared left,
                                Compared right) {
    size_t lefts = compared_count(&left), rights = compared_count(&right);
    bool left_grows = compared_may_grow(&left), right_grows = compared_may_grow(&right);
    bool is_undecided = (left_grows && (rights || right_grows)) || (right_grows && lefts);
    for (size_t i = 0; rights && i < lefts; i++) {
        Value a = compared_at(evaluator, comparison, &left, i);
        for (size_t j = 0; j < rights; j++) {
            Truth truth =
                compare_values(comparison, a, compared_at(evaluator, comparison, &right, j));
            if (truth == TRUTH_YES)
                return truth;
            is_undecided |= truth == TRUTH_UNDECIDED;
        }
    }
    return is_undecided ? TRUTH_UNDECIDED : TRUTH_NO;
}

/* ---- Making an index ---- */

static uint32_t lower_rank(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static int compare_with_entry(bool as_text, Value value, const IndexedValue *entry) {
    if (as_text)
        return slice_compare(value.text, entry->value.text);
    return (value.number > entry->value.number) - (value.number < entry->value.number);
}

static int by_value_and_rank(const void *left, const void *right, void *as_text) {
    const IndexedValue *a = left, *b = right;
    int order = compare_with_entry(*(bool *)as_text, a->value, b);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static ValueIndex *start_index(Evaluator *evaluator, const PlanTerm *comparison,
                               const PlanTerm *operand, NodeId anchor) {
    ValueIndex *index = &evaluator->terms[comparison->index].index;
    index->entries.count = 0;
    index->operand = operand;
    index->round = evaluator->round;
    index->anchor = anchor;
    index->undecided_rank = index->nan_rank = NO_RANK;
    return index;
}

static bool index_is_for(const Evaluator *evaluator, const ValueIndex *index,
                         const PlanTerm *operand, NodeId anchor) {
    return index->round == evaluator->round && index->operand == operand && index->anchor == anchor;
}

static void index_nodes(Evaluator *evaluator, const PlanTerm *comparison, ValueIndex *index,
                        const NodeSet *set, uint32_t rank) {
    if (set->undecided != ALL_DECIDED)
        index->undecided_rank = lower_rank(index->undecided_rank, rank);
    FOR_EACH (id, set->nodes) {
        Value value = node_value(evaluator, comparison, index->operand, *id);
        if (value.known != KNOWN_WHOLE)
            index->undecided_rank = lower_rank(index->undecided_rank, rank);
        else if (!comparison->compares_text && isnan(value.number))
            index->nan_rank = lower_rank(index->nan_rank, rank);
        else
            evaluator->failed |= !VECTOR_ADD(index->entries, (IndexedValue){value, .rank = rank});
    }
}

static void finish_index(ValueIndex *index, bool as_text) {
    IndexedValue *all = index->entries.items;
    size_t count = index->entries.count;
    if (count > 1)
        qsort_r(all, count, sizeof *all, by_value_and_rank, &as_text);
    for (size_t i = 0; i < count; i++)
        all[i].least_up_to = lower_rank(all[i].rank, i ? all[i - 1].least_up_to : NO_RANK);
    for (size_t i = count; i--;)
        all[i].least_from =
            lower_rank(all[i].rank, i + 1 < count ? all[i + 1].least_from : NO_RANK);
}

/* Indexes what a path reaches through each node that its `sideways` step can reach from any context
 * under `anchor`. */
static void index_sideways(Evaluator *evaluator, const PlanTerm *comparison, const PlanTerm *path,
                           NodeId anchor) {
    const Tree *tree = evaluator->tree;
    const PlanStep *step = path->sideways;
    Axis axis = axis_is_among_siblings(step->axis) ? AXIS_CHILD : AXIS_DESCENDANT;
    ValueIndex *index = start_index(evaluator, comparison, path, anchor);
    FOR_AXIS (id, tree, axis, anchor) {
        Truth truth = step_passes(evaluator, step, id);
        uint32_t rank = axis_is_reverse(step->axis) ? tree_end(tree, id) : NO_RANK - 1 - id;
        if (truth == TRUTH_YES)
            index_nodes(evaluator, comparison, index,
                        select_steps(evaluator, path, step->next, NULL, id), rank);
        else if (truth == TRUTH_UNDECIDED)
            index->undecided_rank = lower_rank(index->undecided_rank, rank);
    }
    finish_index(index, comparison->compares_text);
}

/* ---- Searching an index ---- */

/* The index of the first entry that is above `value`, or that is not below it. */
static size_t find_bound(const ValueIndex *index, bool as_text, Value value, bool is_above) {
    size_t low = 0, high = index->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_with_entry(as_text, value, &index->entries.items[middle]) >= !is_above)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The least rank of an indexed value that the comparison holds for, with `value` on its other
 * side. */
static uint32_t find_rank(const ValueIndex *index, const PlanTerm *comparison, Value value) {
    const IndexedValue *all = index->entries.items;
    Operator joiner = comparison->operands->next->joiner;
    size_t count = index->entries.count;
    uint32_t rank = joiner == OPERATOR_UNEQUAL ? index->nan_rank : NO_RANK;
    if (count == 0 || (!comparison->compares_text && isnan(value.number)))
        return joiner == OPERATOR_UNEQUAL && count ? lower_rank(rank, all->least_from) : rank;
    size_t low = find_bound(index, comparison->compares_text, value, false);
    size_t high = find_bound(index, comparison->compares_text, value, true);
    double lesser = index->operand == comparison->operands ? -1 : 1;
    if (low > 0 && numbers_compare(lesser, joiner, 0))
        rank = lower_rank(rank, all[low - 1].least_up_to);
    if (low < high && numbers_compare(0, joiner, 0))
        rank = lower_rank(rank, all[low].rank);
    if (high < count && numbers_compare(-lesser, joiner, 0))
        rank = lower_rank(rank, all[high].least_from);
    return rank;
}

/* Compares `other` with the indexed values whose ranks are up to `most`. */
static Truth compare_with_index(Evaluator *evaluator, const PlanTerm *comparison, Compared other,
                                uint32_t most, bool may_grow) {
    const ValueIndex *index = &evaluator->terms[comparison->index].index;
    size_t count = compared_count(&other);
    may_grow |= index->undecided_rank <= most;
    bool has_any = may_grow || index->nan_rank <= most ||
                   (index->entries.count && index->entries.items->least_from <= most);
    bool is_undecided = (may_grow && count) || (has_any && compared_may_grow(&other));
    for (size_t i = 0; has_any && i < count; i++) {
        Value value = compared_at(evaluator, comparison, &other, i);
        if (value.known != KNOWN_WHOLE)
            is_undecided = true;
        else if (find_rank(index, comparison, value) <= most)
            return TRUTH_YES;
    }
    return is_undecided ? TRUTH_UNDECIDED : TRUTH_NO;
}

/* ---- Choosing the way ---- */

/* An index points into the tree, which a text without its written children is not in. */
static bool may_index(const Evaluator *evaluator, const PlanTerm *comparison) {
    return !(comparison->skips_written && evaluator->tree->has_written);
}

/* The one node from which the path takes its `sideways` step; NO_NODE if it has no such node, or
 * if no index is worth while. */
static NodeId find_sideways_start(Evaluator *evaluator, const PlanTerm *path, NodeId start) {
    const Tree *tree = evaluator->tree;
    if (!path->sideways)
        return NO_NODE;
    if (path->sideways != path->steps) {
        const NodeSet *set = select_steps(evaluator, path, path->steps, path->sideways, start);
        if (set->nodes.count != 1 || set->undecided != ALL_DECIDED)
            return NO_NODE;
        start = set->nodes.items[0];
    }
    NodeId anchor = tree_sideways_anchor(tree, path->sideways->axis, start);
    return anchor != NO_NODE && tree_end(tree, anchor) - anchor >= MIN_INDEXED ? start : NO_NODE;
}

static Truth compare_sideways(Evaluator *evaluator, const PlanTerm *comparison,
                              const PlanTerm *path, NodeId start, Compared other) {
    const Tree *tree = evaluator->tree;
    const PlanStep *step = path->sideways;
    NodeId anchor = tree_sideways_anchor(tree, step->axis, start);
    if (!index_is_for(evaluator, &evaluator->terms[comparison->index].index, path, anchor))
        index_sideways(evaluator, comparison, path, anchor);
    uint32_t most = axis_is_reverse(step->axis) ? start : NO_RANK - 1 - tree_end(tree, start);
    return compare_with_index(evaluator, comparison, other, most,
                              tree_axis_may_grow(tree, step, start));
}

__attribute__((noinline)) static Truth
compare_sets(Evaluator *evaluator, const PlanTerm *comparison, const Focus *focus) {
    const PlanTerm *left = comparison->operands, *right = left->next;
    const PlanTerm *path = right->sideways ? right : left, *other = path == left ? right : left;
    NodeId start = find_sideways_start(evaluator, path, focus->node);
    Compared one = {other, evaluate_term(evaluator, other, focus)};
    if (start != NO_NODE && may_index(evaluator, comparison))
        return compare_sideways(evaluator, comparison, path, start, one);
    Compared two = {path, evaluate_term(evaluator, path, focus)};
    bool is_one_larger = compared_count(&one) > compared_count(&two);
    Compared large = is_one_larger ? one : two, small = is_one_larger ? two : one;
    if (compared_count(&large) < MIN_INDEXED || !may_index(evaluator, comparison) ||
        (!large.term->is_cached && compared_count(&small) < MIN_INDEXED))
        return path == left ? compare_one_by_one(evaluator, comparison, two, one)
                            : compare_one_by_one(evaluator, comparison, one, two);
    ValueIndex *index = &evaluator->terms[comparison->index].index;
    NodeId anchor = term_anchor(evaluator->tree, large.term, focus->node);
    if (large.term->sideways || !index_is_for(evaluator, index, large.term, anchor)) {
        start_index(evaluator, comparison, large.term, anchor);
        index_nodes(evaluator, comparison, index, large.value.set, 0);
        finish_index(index, comparison->compares_text);
        index->round = large.term->is_cached && !large.term->sideways ? index->round : 0;
    }
    return compare_with_index(evaluator, comparison, small, 0, false);
}

Truth evaluate_comparison(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    const PlanTerm *left = term->operands, *right = left->next;
    if (left->type == TYPE_NODES || right->type == TYPE_NODES)
        return compare_sets(evaluator, term, focus);
    Value first = evaluate_term(evaluator, left, focus);
    return compare_values(term, first, evaluate_term(evaluator, right, focus));
}
