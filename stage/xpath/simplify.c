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

static void simplify_name(Step *step) {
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

static bool selects_last(const Expr *predicate) {
    const Expr *left = predicate->operands;
    if (predicate->kind != EXPR_EQUALITY)
        return predicate->function == FUNCTION_LAST;
    return left->function == FUNCTION_POSITION && left->next->function == FUNCTION_LAST &&
           left->next->joiner[0] == '=' && !left->next->next;
}

/* The farthest sibling is the one with no other beyond it, which needs no list of them all. */
static bool simplify_farthest(Arena *arena, Step *step) {
    Expr *first = step->predicates;
    if (!axis_is_among_siblings(step->axis) || !first || !selects_last(first))
        return true;
    Expr *path = arena_take(arena, sizeof *path);
    Step *beyond = arena_take(arena, sizeof *beyond);
    if (!path || !beyond)
        return false;
    *beyond = *step;
    beyond->predicates = NULL;
    beyond->next = NULL;
    *path = (Expr){.kind = EXPR_PATH, .type = TYPE_NODES, .text = SLICE(""), .steps = beyond};
    *first = (Expr){.kind = EXPR_CALL,
                    .type = TYPE_BOOLEAN,
                    .function = FUNCTION_NOT,
                    .text = SLICE("not"),
                    .operands = path,
                    .next = first->next};
    return true;
}

/* Moves the predicates of a path in brackets to its last step, if that goes sideways from one node.
 * The step then stops at the highest position that is asked for. */
static void remove_brackets(Expr *expr) {
    const Expr *inner = expr->operands;
    Expr *first = expr->predicates;
    if (!first || inner->kind != EXPR_PATH || inner->operands || inner->absolute)
        return;
    Step *step = inner->steps;
    while (step->next && (step->axis == AXIS_PARENT || step->axis == AXIS_SELF))
        step = step->next;
    if (step->next || !axis_goes_sideways(step->axis))
        return;
    if (axis_is_reverse(step->axis)) {
        if (!selects_last(first))
            return;
        *first = (Expr){
            .kind = EXPR_NUMBER, .type = TYPE_NUMBER, .text = SLICE("1"), .next = first->next};
    }
    Expr **link = &step->predicates;
    while (*link)
        link = &(*link)->next;
    *link = first;
    step->next = expr->steps;
    expr->steps = inner->steps;
    expr->operands = expr->predicates = NULL;
}

bool xpath_simplify(Arena *arena, Expr *list) {
    for (Expr *expr = list; expr; expr = expr->next) {
        remove_brackets(expr);
        if (!xpath_simplify(arena, expr->operands) || !xpath_simplify(arena, expr->predicates))
            return false;
        for (Step *step = expr->steps; step; step = step->next) {
            simplify_name(step);
            if (!simplify_farthest(arena, step) || !xpath_simplify(arena, step->predicates))
                return false;
        }
    }
    return true;
}
