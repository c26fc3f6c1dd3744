/* Makes the Match of a target in a Tree, with the values of the query's parts. */
#include "base/text.h"
#include "match/tree/tree_search.h"

/* A value this long is worth sharing. A part that leaves its target waits this far for a second
 * node, of which it only warns. */
enum { LONG_VALUE = 64, MAX_WAIT_FOR_OTHER = 1 << 16 };

/* The match being made. */
typedef struct {
    TreeSearch *search;
    const SearchRound *round;
    const Tree *tree;
    MatchQueue *queue;
    Match *match;
    NodeId element;
} Matching;

static bool lies_in(Slice part, Slice whole) {
    uintptr_t start = (uintptr_t)part.data, first = (uintptr_t)whole.data;
    return start >= first && start + part.size <= first + whole.size;
}

/* Nested targets share their text, and neighbours a long value from above them. */
static QueuedText queue_value(const Matching *matching, size_t part, Slice text) {
    MatchQueue *queue = matching->queue;
    if (text.size < LONG_VALUE)
        return match_queue_copy(queue, text);
    SharedValue *shared = &matching->search->shared[part];
    if (lies_in(text, shared->source))
        return (QueuedText){shared->copy.start + (size_t)(text.data - shared->source.data),
                            text.size, .in_text = true};
    if (queue->text.failed || slice_equal(text, match_queue_read(queue, shared->copy)))
        return shared->copy;
    bool is_in_tree = lies_in(text, buffer_slice(&matching->tree->text)) ||
                      lies_in(text, buffer_slice(&matching->tree->strings));
    *shared = (SharedValue){is_in_tree ? text : SLICE(""),
                            {match_queue_text_end(queue), text.size, .in_text = true}};
    buffer_add(&queue->text, text);
    return shared->copy;
}

static ValueOrigin origin_of(const Matching *matching, NodeId id) {
    ValueOrigin origin = matching->tree->details.items[id].origin;
    addresses_keep_origin(origin, matching->match->element.start);
    return origin;
}

/* Adds `text` to a part, with the origin of the node `id`. */
static Truth add_value(const Matching *matching, size_t part, Value text, NodeId id) {
    MatchQueue *queue = matching->queue;
    if (text.known != KNOWN_WHOLE)
        return TRUTH_UNDECIDED;
    if (!match_queue_add_node(queue, &match_queue_parts(queue, matching->match)[part],
                              queue_value(matching, part, text.text)))
        return TRUTH_NO;
    if (matching->search->builder.query->wants_origins)
        VECTOR_LAST(queue->nodes).origin = origin_of(matching, id);
    return TRUTH_YES;
}

static Truth add_node(const Matching *matching, size_t part, NodeId id) {
    Evaluator *evaluator = &matching->search->evaluator;
    return add_value(matching, part, string_value(evaluator, id, true, &evaluator->scratch), id);
}

static Truth add_all_nodes(const Matching *matching, size_t part, const NodeSet *set) {
    Truth truth = set->undecided == ALL_DECIDED ? TRUTH_YES : TRUTH_UNDECIDED;
    /* Past the limit, the Selector fails the document. */
    for (size_t i = 0; truth == TRUTH_YES && i < set->nodes.count &&
                       match_queue_fits(matching->queue, matching->round->hold);
         i++)
        truth = add_node(matching, part, set->nodes.items[i]);
    return truth;
}

static Truth add_first_node(const Matching *matching, size_t part, Need need, NodeSummary summary) {
    const SearchRound *round = matching->round;
    size_t start = matching->match->element.start;
    bool awaits_other = need == NEED_FIRST_AND_OTHER && summary.other == NO_NODE &&
                        summary.undecided != ALL_DECIDED && !round->is_urgent &&
                        round->offset < start + smaller(MAX_WAIT_FOR_OTHER, round->hold / 4);
    if (awaits_other || !summary_knows_first(matching->tree, summary))
        return TRUTH_UNDECIDED;
    Truth truth = summary.count ? add_node(matching, part, summary.first) : TRUTH_YES;
    return truth == TRUTH_YES && summary.other != NO_NODE ? add_node(matching, part, summary.other)
                                                          : truth;
}

/* The step to the attribute whose value `expr` gives, or gives the start of; or NULL. */
static const Step *find_leading_attribute(const Expr *expr) {
    while (expr->operands &&
           (expr->function == FUNCTION_STRING || expr->function == FUNCTION_NORMALIZE_SPACE ||
            expr->function == FUNCTION_SUBSTRING_BEFORE || expr->function == FUNCTION_TRANSLATE))
        expr = expr->operands;
    const Step *last = expr->steps;
    while (last && last->next)
        last = last->next;
    return last && last->axis == AXIS_ATTRIBUTE ? last : NULL;
}

static Truth add_computed(const Matching *matching, size_t part, const PlanTerm *term) {
    Evaluator *evaluator = &matching->search->evaluator;
    const Query *query = matching->search->builder.query;
    evaluator->saw_unknown = false;
    Value value = evaluate_term(evaluator, term, &(Focus){matching->element, 1, 1, false});
    /* A function such as number or substring-before gives NaN or nothing for text that has an
     * unknown entity. The value is then unknown too, and must not be taken for a miss. */
    if (evaluator->saw_unknown && (value.text.size == 0 || slice_is(value.text, "NaN")))
        value.text = SLICE(UNKNOWN_TEXT);
    Truth truth = add_value(matching, part, value, matching->element);
    /* normalize-space(@href) is still a link. */
    const Step *step = truth == TRUTH_YES && query->wants_origins && value.text.size
                           ? find_leading_attribute(query->parts.items[part].expr)
                           : NULL;
    if (step)
        VECTOR_LAST(matching->queue->nodes).origin.kind =
            addresses_origin(evaluator->addresses, NULL, 1,
                             tree_name(matching->tree, matching->element), step->name)
                .kind;
    return truth;
}

static Truth add_part(const Matching *matching, size_t part) {
    Evaluator *evaluator = &matching->search->evaluator;
    const PlanTerm *term = evaluator->plan->parts.items[part];
    Focus focus = {matching->element, 1, 1, false};
    if (!term)
        return TRUTH_YES;
    if (term->type != TYPE_NODES)
        return add_computed(matching, part, term);
    if (term->need == NEED_ALL)
        return add_all_nodes(matching, part, evaluate_term(evaluator, term, &focus).set);
    return add_first_node(matching, part, term->need, summarise_term(evaluator, term, &focus));
}

static Truth fill_match(const Matching *matching, NodeId target) {
    Evaluator *evaluator = &matching->search->evaluator;
    const Query *query = matching->search->builder.query;
    Match *match = matching->match;
    const NodePlace *place = tree_place(matching->tree, matching->element);
    match->element = place->element;
    if (query->wants_scope)
        match->own = match_queue_copy(matching->queue, tree_string(matching->tree, place->scope));
    else if (place->scope.size)
        match->scope_size =
            match_queue_copy(matching->queue, tree_string(matching->tree, place->scope)).size;
    if (query->has_own_part) {
        Value own = string_value(evaluator, target, true, &evaluator->scratch);
        if (own.known != KNOWN_WHOLE)
            return TRUTH_UNDECIDED;
        match->own = queue_value(matching, query->parts.count, own.text);
    }
    Truth truth = TRUTH_YES;
    for (size_t part = 0; truth == TRUTH_YES && part < matching->queue->width; part++)
        truth = add_part(matching, part);
    if (truth == TRUTH_YES && query->wants_origins &&
        !VECTOR_ADD(matching->queue->own_origins, origin_of(matching, target)))
        return TRUTH_NO;
    return truth;
}

Truth tree_match_add(TreeSearch *search, const SearchRound *round, NodeId element, NodeId target,
                     size_t text_mark) {
    const Tree *tree = &search->builder.tree;
    MatchQueue *queue = round->queue;
    Match *match = match_queue_add(queue, target == element ? SLICE("") : tree_name(tree, target));
    if (!match)
        return TRUTH_NO;
    Truth truth = fill_match(&(Matching){search, round, tree, queue, match, element}, target);
    if (queue->text.failed || queue->copies.failed || search->evaluator.failed)
        truth = TRUTH_NO;
    if (truth == TRUTH_YES)
        match->text_mark = text_mark;
    else
        match_queue_drop_last(queue);
    return truth;
}
