#include "xpath/split.h"

#include "xpath/stream_path.h"

/* What is known of a set of nodes. Zero or more: each is at least that deep in the tree. */
typedef int Depth;

enum {
    LOST = -3,           /* the tree may lack some */
    OUTSIDE = -2,        /* some may be ancestors of the tree, whose content is not there */
    OUTER_ATTRIBUTE = -1 /* some may be those ancestors' attributes */
};

static Depth reach_of(const Cut *cut, const Expr *expr, Depth from);
static bool is_safe(const Cut *cut, const Expr *expr, Depth from, bool content_unused);

/* Whether no element above the tree can pass `wanted`. */
static bool absent_above(const Cut *cut, const Step *wanted) {
    bool gap = false;
    for (const Step *step = cut->steps; step != cut->step; step = step->next) {
        if (step_is_dot(step))
            continue;
        if (step->axis == AXIS_DESCENDANT || (gap && !step_is_gap(step)))
            return false;
        gap = step_is_gap(step);
        if (!gap && steps_may_coincide(step, wanted))
            return false;
    }
    /* In a gap just before the cut, an element that passed would have become the tree itself. */
    bool same = wanted->test == TEST_NAME && slice_equal(wanted->name, cut->step->name) &&
                cut->predicates == cut->step->predicates;
    return same || !(gap || cut->step->axis == AXIS_DESCENDANT);
}

static Depth along_axis(const Cut *cut, const Step *step, Depth from) {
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
        return step->test == TEST_NAME && absent_above(cut, step) ? 0 : OUTSIDE;
    case AXIS_FOLLOWING_SIBLING:
    case AXIS_PRECEDING_SIBLING:
        return from > 0 ? from : LOST;
    default:
        return LOST;
    }
}

static Depth filtered(const Cut *cut, const Expr *predicates, Depth depth) {
    for (const Expr *predicate = predicates; depth != LOST && predicate;
         predicate = predicate->next)
        if (!is_safe(cut, predicate, depth, true))
            return LOST;
    return depth;
}

static Depth along_steps(const Cut *cut, const Step *steps, Depth depth) {
    for (const Step *step = steps; depth != LOST && step; step = step->next)
        depth = filtered(cut, step->predicates, along_axis(cut, step, depth));
    return depth;
}

/* Of all that an absolute path can start with, only the root element is sure to be there. */
static Depth from_root(const Cut *cut, const Step *steps) {
    if (!steps || steps->axis != AXIS_CHILD || steps->test > TEST_ANY)
        return LOST;
    return along_steps(cut, steps->next, filtered(cut, steps->predicates, OUTSIDE));
}

static Depth reach_of(const Cut *cut, const Expr *expr, Depth from) {
    if (expr->kind == EXPR_CALL)
        return LOST; /* id() */
    if (expr->absolute)
        return from_root(cut, expr->steps);
    Depth least = from;
    for (const Expr *operand = expr->operands; operand; operand = operand->next) {
        Depth depth = reach_of(cut, operand, from);
        least = operand == expr->operands || depth < least ? depth : least;
    }
    return along_steps(cut, expr->steps, filtered(cut, expr->predicates, least));
}

static bool calls(const Expr *expr, const char *const *names, size_t count) {
    for (size_t i = 0; expr->kind == EXPR_CALL && i < count; i++)
        if (slice_is(expr->text, names[i]))
            return true;
    return false;
}

#define CALLS(expr, ...)                                                                           \
    calls(expr, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static bool is_safe(const Cut *cut, const Expr *expr, Depth from, bool content_unused) {
    if (expr->type == TYPE_NODES)
        return reach_of(cut, expr, from) > (content_unused ? LOST : OUTSIDE);
    if (!expr->operands && CALLS(expr, "string", "string-length", "normalize-space", "number"))
        return from > OUTSIDE;
    content_unused = expr->kind <= EXPR_AND ||
                     CALLS(expr, "not", "boolean", "count", "name", "local-name", "namespace-uri");
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_safe(cut, operand, from, content_unused))
            return false;
    return true;
}

static bool cut_is_safe(const Cut *cut, const Expr *const *parts, size_t count) {
    if (predicates_count(cut->predicates))
        return false;
    Depth depth = along_steps(cut, cut->step->next, filtered(cut, cut->predicates, 0));
    /* Parts start at the element, even where its attribute is what was found. */
    const Step *last = cut->step;
    for (const Step *step = last; step; step = step->next)
        last = step->axis == AXIS_SELF ? last : step;
    depth -= last->axis == AXIS_ATTRIBUTE;
    for (size_t i = 0; depth >= 0 && i < count; i++)
        if (!is_safe(cut, parts[i], depth, false))
            return false;
    return depth >= 0;
}

bool reach_find_cut(const Expr *path, const Expr *const *parts, size_t count, Cut *cut) {
    if (path->kind != EXPR_PATH || path->operands)
        return false;
    bool found = false;
    for (const Step *step = path->steps; step; step = step->next) {
        if (!path_streams(path->steps, step))
            continue;
        Hop hop;
        hop_from_step(&hop, step, step->axis == AXIS_CHILD);
        Cut candidate = {path->steps, step, hop.end};
        if (cut_is_safe(&candidate, parts, count)) {
            *cut = candidate;
            found = true;
        }
    }
    return found;
}
