#include "match/tree/evaluator.h"
#include "base/text.h"
#include "xpath/number_text.h"

#include <math.h>

bool evaluator_init(Evaluator *evaluator, const Plan *plan, Tree *tree,
                    const Addresses *addresses) {
    *evaluator = (Evaluator){.plan = plan,
                             .tree = tree,
                             .addresses = addresses,
                             .round = 1,
                             .terms = calloc(plan->term_count + 1, sizeof(TermState)),
                             .steps = calloc(plan->steps.count + 1, sizeof(StepState))};
    return evaluator->terms && evaluator->steps;
}

void evaluator_free(Evaluator *evaluator) {
    for (size_t i = 0; evaluator->terms && i < evaluator->plan->term_count; i++) {
        buffer_free(&evaluator->terms[i].text);
        free(evaluator->terms[i].set.nodes.items);
        free(evaluator->terms[i].spare.nodes.items);
        free(evaluator->terms[i].index.entries.items);
    }
    for (size_t i = 0; evaluator->steps && i < evaluator->plan->steps.count; i++) {
        FOR_EACH (cache, evaluator->steps[i].caches)
            free(cache->set.nodes.items);
        free(evaluator->steps[i].caches.items);
        free(evaluator->steps[i].list.nodes.items);
    }
    free(evaluator->terms);
    free(evaluator->steps);
    free(evaluator->ids.items);
    buffer_free(&evaluator->scratch);
    buffer_free(&evaluator->other_scratch);
}

/* ---- Conversions ---- */

#define UNKNOWN_NUMBER ((Value){.number = 0, .known = KNOWN_NOTHING})

static Value value_of_count(size_t count, bool may_grow) {
    return (Value){.number = (double)count, .known = may_grow ? KNOWN_START : KNOWN_WHOLE};
}

Value number_of_text(Evaluator *evaluator, Value text) {
    if (text.known != KNOWN_WHOLE)
        return UNKNOWN_NUMBER;
    Value value = {.number = xpath_number_read(text.text, &evaluator->scratch)};
    evaluator->failed |= evaluator->scratch.failed;
    return value;
}

static Truth truth_of(Value value, ExprType type) {
    if (value.known == KNOWN_NOTHING)
        return TRUTH_UNDECIDED;
    if (type == TYPE_STRING ? value.text.size > 0 : value.number > 0)
        return TRUTH_YES;
    if (value.known == KNOWN_START)
        return TRUTH_UNDECIDED;
    return type != TYPE_STRING && value.number < 0 ? TRUTH_YES : TRUTH_NO;
}

static Value evaluate_cast(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    ExprType from = term->operands->type;
    Value value = evaluate_term(evaluator, term->operands, focus);
    if (term->type == TYPE_BOOLEAN)
        return value_of_truth(truth_of(value, from));
    if (term->type == TYPE_NUMBER)
        return from == TYPE_STRING ? number_of_text(evaluator, value) : value;
    if (value.known != KNOWN_WHOLE)
        return UNKNOWN_STRING;
    if (from == TYPE_BOOLEAN)
        return value_of_text(value.number != 0 ? SLICE("true") : SLICE("false"));
    Buffer *text = &evaluator->terms[term->index].text;
    buffer_clear(text);
    (evaluator->keeps_exponents ? xpath_number_add_format_1 : xpath_number_add)(text, value.number);
    evaluator->failed |= text->failed;
    return value_of_text(buffer_slice(text));
}

/* ---- Operators ---- */

static Truth evaluate_logical(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    Truth decisive = truth_if(term->kind == TERM_OR), result = truth_if(term->kind != TERM_OR);
    for (const PlanTerm *operand = term->operands; operand; operand = operand->next) {
        Truth truth = evaluate_truth(evaluator, operand, focus);
        if (truth == decisive)
            return truth;
        result = truth == TRUTH_UNDECIDED ? truth : result;
    }
    return result;
}

static double calculate(double a, Operator joiner, double b) {
    if (joiner == OPERATOR_PLUS || joiner == OPERATOR_MINUS)
        return joiner == OPERATOR_PLUS ? a + b : a - b;
    if (joiner == OPERATOR_TIMES)
        return a * b;
    return joiner == OPERATOR_DIV ? a / b : fmod(a, b);
}

static Value evaluate_arithmetic(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    Value result = evaluate_term(evaluator, term->operands, focus);
    for (const PlanTerm *operand = term->operands->next; operand; operand = operand->next) {
        Value value = evaluate_term(evaluator, operand, focus);
        result.number = calculate(result.number, operand->joiner, value.number);
        result.known = value.known > result.known ? value.known : result.known;
        /* last() - 1 has a least value, as last() has. */
        bool rises = operand->joiner == OPERATOR_PLUS ||
                     (operand->joiner == OPERATOR_MINUS && value.known == KNOWN_WHOLE);
        if (result.known == KNOWN_START && !(rises && isfinite(result.number)))
            result.known = KNOWN_NOTHING;
    }
    return result;
}

/* ---- Values of nodes ---- */

static Value evaluate_position(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    if (!term->before)
        return term->kind == TERM_LAST ? value_of_count(focus->size, focus->size_may_grow)
                                       : value_of_count(focus->position, false);
    NodeSummary others = summarise_steps(evaluator, term->before, focus->node);
    if (term->after)
        summary_add(evaluator, NEED_COUNT, &others,
                    summarise_steps(evaluator, term->after, focus->node));
    return value_of_count(others.count + 1, others.undecided != ALL_DECIDED);
}

static Value text_for(Evaluator *evaluator, const PlanTerm *term, NodeId id) {
    Value text =
        string_value(evaluator, id, term->skips_written, &evaluator->terms[term->index].text);
    if (term->notes_unknown && text.known == KNOWN_WHOLE)
        evaluator->saw_unknown |= memchr(text.text.data, *UNKNOWN_TEXT, text.text.size) != NULL;
    return text;
}

static Value evaluate_first(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    const Tree *tree = evaluator->tree;
    NodeId id = focus->node;
    if (term->operands) {
        NodeSummary summary = summarise_term(evaluator, term->operands, focus);
        if (!summary_knows_first(tree, summary))
            return UNKNOWN_STRING;
        if (summary.count == 0)
            return value_of_text(SLICE(""));
        id = summary.first;
    }
    if (term->function == FUNCTION_STRING)
        return text_for(evaluator, term, id);
    if (term->function == FUNCTION_NAMESPACE_URI)
        return value_of_text(tree_uri(tree, id));
    Slice name = tree_name(tree, id);
    return value_of_text(term->function == FUNCTION_NAME ? name : name_local(name));
}

static Value evaluate_sum(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    const NodeSet *set = evaluate_term(evaluator, term->operands, focus).set;
    Value sum = {.known = set->undecided == ALL_DECIDED ? KNOWN_WHOLE : KNOWN_NOTHING};
    for (size_t i = 0; sum.known == KNOWN_WHOLE && i < set->nodes.count; i++) {
        Value value = number_of_text(evaluator, text_for(evaluator, term, set->nodes.items[i]));
        sum = (Value){.number = sum.number + value.number, .known = value.known};
    }
    return sum;
}

static Value evaluate_count(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    NodeSummary summary = summarise_term(evaluator, term->operands, focus);
    Value count = value_of_count(summary.count, summary.undecided != ALL_DECIDED);
    return term->kind == TERM_COUNT ? count : value_of_truth(truth_of(count, TYPE_NUMBER));
}

static Value compute(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    switch (term->kind) {
    case TERM_CONSTANT:
        return term->type == TYPE_STRING ? value_of_text(term->text)
                                         : (Value){.number = term->number};
    case TERM_VARIABLE:
        return value_of_text(buffer_slice(&evaluator->addresses->variables[term->variable]));
    case TERM_OR:
    case TERM_AND:
        return value_of_truth(evaluate_logical(evaluator, term, focus));
    case TERM_COMPARISON:
        return value_of_truth(evaluate_comparison(evaluator, term, focus));
    case TERM_ARITHMETIC:
        return evaluate_arithmetic(evaluator, term, focus);
    case TERM_NEGATION: {
        Value value = evaluate_term(evaluator, term->operands, focus);
        return value.known == KNOWN_WHOLE ? (Value){.number = -value.number} : UNKNOWN_NUMBER;
    }
    case TERM_CAST:
        return evaluate_cast(evaluator, term, focus);
    case TERM_CALL:
        return evaluate_call(evaluator, term, focus);
    case TERM_POSITION:
    case TERM_LAST:
        return evaluate_position(evaluator, term, focus);
    case TERM_EXISTS:
    case TERM_COUNT:
        return evaluate_count(evaluator, term, focus);
    case TERM_SUM:
        return evaluate_sum(evaluator, term, focus);
    case TERM_FIRST:
        return evaluate_first(evaluator, term, focus);
    default:
        return (Value){.set = select_nodes(evaluator, term, focus)};
    }
}

Value evaluate_term(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    if (!term->is_cached)
        return compute(evaluator, term, focus);
    NodeId anchor = term_anchor(evaluator->tree, term, focus->node);
    TermState *state = &evaluator->terms[term->index];
    bool saw_unknown = evaluator->saw_unknown;
    if (state->round != evaluator->round || state->anchor != anchor) {
        evaluator->saw_unknown = false;
        state->value = compute(evaluator, term, focus);
        state->saw_unknown = evaluator->saw_unknown;
        state->round = evaluator->round;
        state->anchor = anchor;
    }
    evaluator->saw_unknown = saw_unknown || state->saw_unknown;
    return state->value;
}
