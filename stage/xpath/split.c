#include "xpath/split.h"

#include "xpath/stream_path.h"

/* What is known of a set of nodes: that each is at least this deep in the tree or, if negative, one
 * of the cases below. */
typedef int Depth;

enum {
    LOST = -3,           /* the tree may lack some */
    OUTSIDE = -2,        /* some may be ancestors of the tree, whose content is not there */
    OUTER_ATTRIBUTE = -1 /* some may be those ancestors' attributes */
};

static Depth depth_of(const SplitPoint *split, const Expr *expr, Depth from);
static bool is_safe(const SplitPoint *split, const Expr *expr, Depth from, bool content_unused);

/* Whether no element above the tree can pass `wanted`. */
static bool absent_above(const SplitPoint *split, const Step *wanted) {
    bool any_depth = false;
    for (const Step *step = split->steps; step != split->step; step = step->next) {
        if (step_is_dot(step))
            continue;
        if (step->axis == AXIS_DESCENDANT || (any_depth && !step_is_double_slash(step)))
            return false;
        any_depth = step_is_double_slash(step);
        if (!any_depth && steps_may_coincide(step, wanted))
            return false;
    }
    /* Under a // just before the split, an element that passed would itself be the tree. */
    bool same = wanted->test == TEST_NAME && slice_equal(wanted->name, split->step->name) &&
                split->predicates == split->step->predicates;
    return same || !(any_depth || split->step->axis == AXIS_DESCENDANT);
}

static Depth along_axis(const SplitPoint *split, const Step *step, Depth from) {
    switch (step->axis) {
    case AXIS_SELF:
        return from;
    case AXIS_ATTRIBUTE:
    case AXIS_NAMESPACE:
        return from >= 0 ? from + 1 : OUTER_ATTRIBUTE;
    case AXIS_CHILD:
    case AXIS_DESCENDANT:
        return from >= 0 ? from + 1 : LOST;
    case AXIS_DESCENDANT_OR_SELF:
        return from >= 0 ? from : LOST;
    case AXIS_PARENT:
        return from > 0 ? from - 1 : OUTSIDE;
    case AXIS_ANCESTOR:
    case AXIS_ANCESTOR_OR_SELF:
        return step->test == TEST_NAME && absent_above(split, step) ? 0 : OUTSIDE;
    case AXIS_FOLLOWING_SIBLING:
    case AXIS_PRECEDING_SIBLING:
        return from > 0 ? from : LOST;
    default:
        return LOST;
    }
}

static Depth filtered(const SplitPoint *split, const Expr *predicates, Depth depth) {
    for (const Expr *predicate = predicates; depth != LOST && predicate;
         predicate = predicate->next)
        if (!is_safe(split, predicate, depth, true))
            return LOST;
    return depth;
}

static Depth along_steps(const SplitPoint *split, const Step *steps, Depth depth) {
    for (const Step *step = steps; depth != LOST && step; step = step->next)
        depth = filtered(split, step->predicates, along_axis(split, step, depth));
    return depth;
}

/* Of all that an absolute path can start with, only the root element is sure to be there. */
static Depth from_root(const SplitPoint *split, const Step *steps) {
    if (!steps || steps->axis != AXIS_CHILD || step_tests_node_type(steps))
        return LOST;
    return along_steps(split, steps->next, filtered(split, steps->predicates, OUTSIDE));
}

static Depth depth_of(const SplitPoint *split, const Expr *expr, Depth from) {
    if (expr->kind == EXPR_CALL)
        return LOST; /* id() */
    if (expr->absolute)
        return from_root(split, expr->steps);
    Depth least = from;
    for (const Expr *operand = expr->operands; operand; operand = operand->next) {
        Depth depth = depth_of(split, operand, from);
        least = operand == expr->operands || depth < least ? depth : least;
    }
    return along_steps(split, expr->steps, filtered(split, expr->predicates, least));
}

/* Whether `expr` has the same value in the tree as in the document. With `content_unused`, only the
 * existence or the names of its nodes matter. */
static bool is_safe(const SplitPoint *split, const Expr *expr, Depth from, bool content_unused) {
    if (expr->type == TYPE_NODES)
        return depth_of(split, expr, from) > (content_unused ? LOST : OUTSIDE);
    if (!expr->operands && EXPR_CALLS(expr, "string", "string-length", "normalize-space", "number"))
        return from > OUTSIDE;
    content_unused = expr_is_logical(expr) || EXPR_CALLS(expr, "not", "boolean", "count", "name",
                                                         "local-name", "namespace-uri");
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_safe(split, operand, from, content_unused))
            return false;
    return true;
}

static bool split_is_safe(const SplitPoint *split, const Expr *const *parts, size_t count) {
    if (predicates_use_position(split->predicates))
        return false;
    Depth depth = along_steps(split, split->step->next, filtered(split, split->predicates, 0));
    /* Parts start at the element, even where its attribute is what was found. */
    const Step *last = split->step;
    for (const Step *step = last; step; step = step->next)
        last = step->axis == AXIS_SELF ? last : step;
    depth -= last->axis == AXIS_ATTRIBUTE;
    for (size_t i = 0; depth >= 0 && i < count; i++)
        if (!is_safe(split, parts[i], depth, false))
            return false;
    return depth >= 0;
}

bool split_find(const Expr *path, const Expr *const *parts, size_t count, SplitPoint *split) {
    if (path->kind != EXPR_PATH || path->operands)
        return false;
    bool found = false;
    for (const Step *step = path->steps; step; step = step->next) {
        if (!path_streams(path->steps, step))
            continue;
        StreamStep stream_step;
        stream_step_init(&stream_step, step, step->axis == AXIS_CHILD);
        SplitPoint candidate = {path->steps, step, stream_step.end};
        if (split_is_safe(&candidate, parts, count)) {
            *split = candidate;
            found = true;
        }
    }
    return found;
}
