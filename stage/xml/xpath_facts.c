#include "xml/xpath.h"

#include "base/name.h"

bool steps_may_coincide(const Step *a, const Step *b) {
    if (!a || !b || a->test != TEST_NAME || b->test != TEST_NAME)
        return true;
    return a->uri || b->uri ? slice_equal(name_local(a->name), name_local(b->name))
                            : slice_equal(a->name, b->name);
}

static bool asks_position(const Expr *expr) {
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (asks_position(operand))
            return true;
    return expr->kind == EXPR_CALL &&
           (slice_is(expr->text, "position") || slice_is(expr->text, "last"));
}

bool predicates_count(const Expr *predicates) {
    for (const Expr *predicate = predicates; predicate; predicate = predicate->next)
        if (predicate->type == TYPE_NUMBER || asks_position(predicate))
            return true;
    return false;
}

static bool any_sees_leaves(const Expr *list) {
    for (const Expr *expr = list; expr; expr = expr->next)
        if (xpath_sees_leaves(expr))
            return true;
    return false;
}

bool xpath_sees_leaves(const Expr *expr) {
    for (const Step *step = expr->steps; step; step = step->next) {
        bool passed_through = step_is_gap(step) && step->next && step->next->axis <= AXIS_ATTRIBUTE;
        bool goes_on = step->axis != AXIS_SELF && step->axis != AXIS_PARENT && !passed_through;
        if ((step->test > TEST_ANY && goes_on) || any_sees_leaves(step->predicates))
            return true;
    }
    return any_sees_leaves(expr->operands) || any_sees_leaves(expr->predicates);
}
