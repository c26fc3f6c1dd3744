#include "xpath/simplify.h"

#include "base/name.h"

static bool is_about_context(const Expr *call) {
    const Expr *path = call->operands;
    return !path || (path->kind == EXPR_PATH && !path->absolute && !path->operands &&
                     step_is_dot(path->steps) && !path->steps->next);
}

/* Makes `test` the step's node test, if it compares the node's name with a literal. */
static bool take_name_test(Step *step, const Expr *test) {
    if (test->kind != EXPR_EQUALITY)
        return false;
    const Expr *left = test->operands, *right = left->next;
    const Expr *call = left->kind == EXPR_LITERAL ? right : left;
    const Expr *literal = call == left ? right : left;
    if (right->next || right->joiner[0] != '=' || literal->kind != EXPR_LITERAL)
        return false;
    bool is_local = call->function == FUNCTION_LOCAL_NAME && name_is_plain(literal->text);
    bool is_whole = call->function == FUNCTION_NAME && name_is_qualified(literal->text);
    if (!(is_local || is_whole) || !is_about_context(call))
        return false;
    step->test = is_local ? TEST_LOCAL : TEST_NAME;
    step->name = literal->text;
    step->local = name_local(literal->text);
    return true;
}

static void simplify_step(Step *step) {
    Expr *first = step->predicates;
    if (step->test != TEST_ANY || step->axis == AXIS_NAMESPACE || !first ||
        predicate_uses_position(first))
        return;
    if (take_name_test(step, first)) {
        step->predicates = first->next;
        return;
    }
    for (Expr **link = &first->operands; first->kind == EXPR_AND && *link; link = &(*link)->next)
        if (take_name_test(step, *link)) {
            *link = (*link)->next;
            return;
        }
}

void xpath_simplify(Expr *list) {
    for (Expr *expr = list; expr; expr = expr->next) {
        xpath_simplify(expr->operands);
        xpath_simplify(expr->predicates);
        for (Step *step = expr->steps; step; step = step->next) {
            simplify_step(step);
            xpath_simplify(step->predicates);
        }
    }
}
