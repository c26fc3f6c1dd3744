#include "xpath/number_text.h"
#include "xpath/planner.h"

PlanTerm *plan_term(Planner *planner, PlanTermKind kind, ExprType type) {
    PlanTerm *term = arena_take(planner->arena, sizeof *term);
    planner_require(planner, term);
    *term = (PlanTerm){.index = planner->plan->term_count++,
                       .kind = kind,
                       .type = type,
                       .text = SLICE(""),
                       .skips_written = planner->in_part,
                       .anchor_bits = ANY_NODE,
                       .limit = SIZE_MAX};
    return term;
}

PlanTerm *plan_finish_term(PlanTerm *term) {
    term->height = SIZE_MAX;
    for (const PlanTerm *operand = term->operands; operand; operand = operand->next)
        term->height = smaller(term->height, operand->height);
    term->anchor_bits = term->height == SIZE_MAX ? ANY_NODE : 0;
    for (const PlanTerm *operand = term->operands; operand; operand = operand->next)
        if (operand->height != SIZE_MAX)
            term->anchor_bits |= operand->height == term->height ? operand->anchor_bits : ANY_NODE;
    term->is_cached = term->height > 0 || !(term->anchor_bits & ANY_NODE);
    for (PlanTerm *operand = term->operands; operand; operand = operand->next)
        operand->is_cached &=
            operand->height != term->height || operand->anchor_bits != term->anchor_bits;
    return term;
}

static PlanTerm *apply(Planner *planner, PlanTermKind kind, ExprType type, PlanTerm *operands) {
    PlanTerm *term = plan_term(planner, kind, type);
    term->operands = operands;
    return plan_finish_term(term);
}

static PlanTerm *cast(Planner *planner, PlanTerm *term, ExprType type) {
    return term->type == type ? term : apply(planner, TERM_CAST, type, term);
}

static PlanTerm *plan_constant(Planner *planner, ExprType type, Slice text) {
    PlanTerm *term = plan_term(planner, TERM_CONSTANT, type);
    term->height = SIZE_MAX;
    term->text = text;
    if (type == TYPE_STRING)
        return term;
    Buffer scratch = {0};
    term->number = xpath_number_read(text, &scratch);
    bool ok = !scratch.failed;
    buffer_free(&scratch);
    planner_require(planner, ok);
    return term;
}

static bool is_context(const Expr *expr) {
    const Step *step = expr->steps;
    while (step && step_is_dot(step))
        step = step->next;
    return expr->kind == EXPR_PATH && !expr->absolute && !expr->operands && !step;
}

/* The text or a name of the first of `nodes`, or of the context if that is NULL. */
static PlanTerm *plan_first(Planner *planner, Function function, const Expr *nodes,
                            const Context *context) {
    bool reads_text = function == FUNCTION_STRING;
    PlanTerm *term = plan_term(planner, TERM_FIRST, TYPE_STRING);
    term->function = function;
    term->notes_unknown = reads_text && planner->in_part && !context->in_predicate;
    planner->plan->reads_names |= !reads_text;
    planner->plan->reads_uris |= function == FUNCTION_NAMESPACE_URI;
    if (nodes && !is_context(nodes)) {
        term->operands =
            plan_nodes(planner, nodes, (NodeUse){NEED_FIRST, reads_text, NULL}, context, NULL);
        return plan_finish_term(term);
    }
    if (reads_text)
        plan_text(planner, context->reach);
    return term;
}

static PlanTerm *plan_exists(Planner *planner, const Expr *nodes, const Filter *filter,
                             const Context *context) {
    return apply(planner, TERM_EXISTS, TYPE_BOOLEAN,
                 plan_nodes(planner, nodes, (NodeUse){NEED_ANY, false, filter}, context, NULL));
}

static PlanTerm *plan_position(Planner *planner, PlanTermKind kind, const Context *context) {
    PlanTerm *term = plan_term(planner, kind, TYPE_NUMBER);
    if (context->siblings)
        term->before = plan_counter(planner, context->siblings, false);
    if (context->siblings && kind == TERM_LAST)
        term->after = plan_counter(planner, context->siblings, true);
    return term;
}

/* ---- Comparisons ---- */

static Operator operator_named(const char *word) {
    static const char *const words[] = {"=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "div"};
    Operator joiner = OPERATOR_EQUAL;
    while (joiner < OPERATOR_MOD && strcmp(word, words[joiner]) != 0)
        joiner++;
    return joiner;
}

static PlanTerm *compare(Planner *planner, PlanTerm *left, Operator joiner, PlanTerm *right) {
    bool is_equality = joiner == OPERATOR_EQUAL || joiner == OPERATOR_UNEQUAL;
    ExprType type = TYPE_NUMBER;
    if (is_equality && (left->type == TYPE_BOOLEAN || right->type == TYPE_BOOLEAN))
        type = TYPE_BOOLEAN;
    else if (is_equality && left->type != TYPE_NUMBER && right->type != TYPE_NUMBER)
        type = TYPE_STRING;
    left = left->type == TYPE_NODES ? left : cast(planner, left, type);
    left->next = right->type == TYPE_NODES ? right : cast(planner, right, type);
    left->next->joiner = joiner;
    PlanTerm *term = apply(planner, TERM_COMPARISON, TYPE_BOOLEAN, left);
    term->compares_text = type == TYPE_STRING;
    return term;
}

/* An operand of a comparison whose other operand has the type `other`. */
static PlanTerm *plan_compared(Planner *planner, const Expr *expr, ExprType other,
                               const Context *context) {
    if (expr->type != TYPE_NODES)
        return plan_value(planner, expr, expr->type, context);
    if (other == TYPE_BOOLEAN)
        return plan_exists(planner, expr, NULL, context);
    return is_context(expr)
               ? plan_first(planner, FUNCTION_STRING, NULL, context)
               : plan_nodes(planner, expr, (NodeUse){NEED_ALL, true, NULL}, context, NULL);
}

static bool is_constant(const Expr *expr) {
    if (expr->type == TYPE_NODES || expr->type == TYPE_BOOLEAN ||
        (expr->kind == EXPR_CALL && !expr->operands))
        return false;
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_constant(operand))
            return false;
    return true;
}

static bool takes_filter(const Expr *nodes) {
    FOR_BRANCHES (branch, nodes)
        if (branch->kind != EXPR_PATH)
            return false;
    return !is_context(nodes);
}

PlanTerm *plan_filter(Planner *planner, const Filter *filter, const Context *context) {
    PlanTerm *text = plan_first(planner, FUNCTION_STRING, NULL, context);
    PlanTerm *constant = plan_value(planner, filter->constant, filter->constant->type, context);
    return filter->is_first ? compare(planner, constant, filter->joiner, text)
                            : compare(planner, text, filter->joiner, constant);
}

static PlanTerm *plan_comparison(Planner *planner, const Expr *left, const Expr *right,
                                 const Context *context) {
    Operator joiner = operator_named(right->joiner);
    if (is_constant(right) && takes_filter(left))
        return plan_exists(planner, left, &(Filter){right, joiner, false}, context);
    if (is_constant(left) && takes_filter(right))
        return plan_exists(planner, right, &(Filter){left, joiner, true}, context);
    PlanTerm *first = plan_compared(planner, left, right->type, context);
    return compare(planner, first, joiner, plan_compared(planner, right, left->type, context));
}

static PlanTerm *plan_comparisons(Planner *planner, const Expr *chain, const Context *context) {
    const Expr *right = chain->operands->next;
    PlanTerm *term = plan_comparison(planner, chain->operands, right, context);
    while ((right = right->next))
        term = compare(planner, term, operator_named(right->joiner),
                       plan_compared(planner, right, TYPE_BOOLEAN, context));
    return term;
}

PlanTerm *plan_predicate(Planner *planner, const Expr *expr, const Context *context) {
    if (expr->type != TYPE_NUMBER)
        return plan_value(planner, expr, TYPE_BOOLEAN, context);
    PlanTerm *position = plan_position(planner, TERM_POSITION, context);
    return compare(planner, position, OPERATOR_EQUAL,
                   plan_value(planner, expr, TYPE_NUMBER, context));
}

/* ---- Operators and functions ---- */

static PlanTerm *plan_operands(Planner *planner, const Expr *expr, PlanTermKind kind,
                               const Context *context) {
    PlanTerm *first = NULL, **link = &first;
    for (const Expr *operand = expr->operands; operand; operand = operand->next) {
        *link = plan_value(planner, operand, expr->type, context);
        if (kind == TERM_ARITHMETIC && operand->joiner)
            (*link)->joiner = operator_named(operand->joiner);
        link = &(*link)->next;
    }
    return apply(planner, kind, expr->type, first);
}

static ExprType argument_type(const Expr *call, const Expr *argument) {
    if (call->function == FUNCTION_NOT)
        return TYPE_BOOLEAN;
    bool takes_number = call->function == FUNCTION_FLOOR || call->function == FUNCTION_CEILING ||
                        call->function == FUNCTION_ROUND ||
                        (call->function == FUNCTION_SUBSTRING && argument != call->operands);
    return takes_number ? TYPE_NUMBER : TYPE_STRING;
}

static PlanTerm *plan_plain_call(Planner *planner, const Expr *call, const Context *context) {
    PlanTerm *term = plan_term(planner, TERM_CALL, call->type), **link = &term->operands;
    term->function = call->function;
    for (const Expr *argument = call->operands; argument; argument = argument->next) {
        *link = plan_value(planner, argument, argument_type(call, argument), context);
        link = &(*link)->next;
    }
    if (!call->operands)
        *link = plan_first(planner, FUNCTION_STRING, NULL, context);
    return plan_finish_term(term);
}

/* lang() gets the nearest xml:lang as a second argument. */
static PlanTerm *plan_lang(Planner *planner, const Expr *call, const Context *context) {
    static const Setting nearest = {.text = "ancestor-or-self::*[@xml:lang][1]/@xml:lang"};
    Error error;
    const Expr *path = xpath_parse(planner->arena, nearest, &(Pairs){0}, &error);
    planner_require(planner, path);
    PlanTerm *wanted = plan_value(planner, call->operands, TYPE_STRING, context);
    wanted->next = plan_value(planner, path, TYPE_STRING, context);
    PlanTerm *exists = plan_exists(planner, path, NULL, context);
    exists->next = apply(planner, TERM_CALL, TYPE_BOOLEAN, wanted);
    exists->next->function = FUNCTION_LANG;
    return apply(planner, TERM_AND, TYPE_BOOLEAN, exists);
}

static PlanTerm *plan_call(Planner *planner, const Expr *call, const Context *context) {
    const Expr *first = call->operands;
    switch (call->function) {
    case FUNCTION_POSITION:
        return plan_position(planner, TERM_POSITION, context);
    case FUNCTION_LAST:
        return plan_position(planner, TERM_LAST, context);
    case FUNCTION_COUNT:
        return apply(planner, TERM_COUNT, TYPE_NUMBER,
                     plan_nodes(planner, first, (NodeUse){NEED_COUNT, false, NULL}, context, NULL));
    case FUNCTION_SUM: {
        PlanTerm *sum =
            apply(planner, TERM_SUM, TYPE_NUMBER,
                  plan_nodes(planner, first, (NodeUse){NEED_ALL, true, NULL}, context, NULL));
        sum->notes_unknown = planner->in_part && !context->in_predicate;
        return sum;
    }
    case FUNCTION_NAME:
    case FUNCTION_LOCAL_NAME:
    case FUNCTION_NAMESPACE_URI:
        return plan_first(planner, call->function, first, context);
    case FUNCTION_STRING:
    case FUNCTION_NUMBER:
    case FUNCTION_BOOLEAN:
        return first ? plan_value(planner, first, call->type, context)
                     : plan_first(planner, FUNCTION_STRING, NULL, context);
    case FUNCTION_TRUE:
    case FUNCTION_FALSE:
        return plan_constant(planner, TYPE_BOOLEAN,
                             call->function == FUNCTION_TRUE ? SLICE("1") : SLICE("0"));
    case FUNCTION_LANG:
        return plan_lang(planner, call, context);
    default:
        return plan_plain_call(planner, call, context);
    }
}

static PlanTerm *plan_scalar(Planner *planner, const Expr *expr, const Context *context) {
    switch (expr->kind) {
    case EXPR_OR:
    case EXPR_AND:
        return plan_operands(planner, expr, expr->kind == EXPR_OR ? TERM_OR : TERM_AND, context);
    case EXPR_EQUALITY:
    case EXPR_RELATION:
        return plan_comparisons(planner, expr, context);
    case EXPR_SUM:
    case EXPR_PRODUCT:
        return plan_operands(planner, expr, TERM_ARITHMETIC, context);
    case EXPR_NEGATION:
        return plan_operands(planner, expr, TERM_NEGATION, context);
    case EXPR_CALL:
        return plan_call(planner, expr, context);
    case EXPR_VARIABLE: {
        PlanTerm *term = plan_term(planner, TERM_VARIABLE, TYPE_STRING);
        term->variable = variable_named(expr->text);
        term->height = SIZE_MAX;
        return term;
    }
    default:
        return plan_constant(planner, expr->type, expr->text);
    }
}

PlanTerm *plan_value(Planner *planner, const Expr *expr, ExprType type, const Context *context) {
    if (expr->type != TYPE_NODES)
        return cast(planner, cast(planner, plan_scalar(planner, expr, context), expr->type), type);
    return type == TYPE_BOOLEAN
               ? plan_exists(planner, expr, NULL, context)
               : cast(planner, plan_first(planner, FUNCTION_STRING, expr, context), type);
}
