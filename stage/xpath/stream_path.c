#include "xpath/stream_path.h"

#include "base/text.h"
#include "xpath/node_test.h"

static bool step_is_plain_attribute(const Step *step) {
    return step->axis == AXIS_ATTRIBUTE && !step_tests_node_type(step) && !step->predicates;
}

static bool is_attribute(const Expr *expr) {
    return expr->kind == EXPR_PATH && !expr->absolute && !expr->operands && !expr->steps->next &&
           step_is_plain_attribute(expr->steps);
}

static bool is_comparison(const Expr *expr) {
    const Expr *left = expr->operands, *right = left->next;
    return !right->next && ((is_attribute(left) && right->kind == EXPR_LITERAL) ||
                            (is_attribute(right) && left->kind == EXPR_LITERAL));
}

static bool is_condition(const Expr *expr) {
    if (expr->kind == EXPR_EQUALITY)
        return is_comparison(expr);
    if (!expr_is_logical(expr) && expr->function != FUNCTION_NOT)
        return is_attribute(expr);
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_condition(operand))
            return false;
    return true;
}

static bool name_passes(const Step *step, Slice name, const TagContext *tag_context) {
    if (!step_takes_name(step, name))
        return false;
    if (!step->uri)
        return true;
    Slice prefix = name_prefix(name);
    /* An attribute is not in the default namespace. */
    return (prefix.size || step->axis != AXIS_ATTRIBUTE) &&
           slice_is(open_elements_resolve(tag_context->open_elements, tag_context->depth, prefix),
                    step->uri);
}

size_t tag_context_find_attribute(const TagContext *tag_context, const Step *step, size_t start) {
    const Tag *tag = tag_context->tag;
    while (start < tag->count && (!name_passes(step, tag->attributes[start].name, tag_context) ||
                                  is_declaration(tag->attributes[start].name)))
        start++;
    return start;
}

static bool comparison_holds(const Expr *expr, const TagContext *tag_context) {
    const Expr *left = expr->operands, *right = left->next;
    bool equal = right->joiner[0] == '=', swapped = left->kind == EXPR_LITERAL;
    const Step *step = (swapped ? right : left)->steps;
    Slice literal = (swapped ? left : right)->text;
    for (size_t i = 0;
         (i = tag_context_find_attribute(tag_context, step, i)) < tag_context->tag->count; i++)
        if (slice_equal(tag_context->tag->attributes[i].value, literal) == equal)
            return true;
    return false;
}

static bool holds(const Expr *expr, const TagContext *tag_context) {
    if (expr->kind == EXPR_PATH)
        return tag_context_find_attribute(tag_context, expr->steps, 0) < tag_context->tag->count;
    if (expr->kind == EXPR_EQUALITY)
        return comparison_holds(expr, tag_context);
    if (expr->kind == EXPR_CALL)
        return !holds(expr->operands, tag_context);
    bool decisive = expr->kind == EXPR_OR;
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (holds(operand, tag_context) == decisive)
            return decisive;
    return !decisive;
}

bool stream_step_accepts(const StreamStep *stream_step, const TagContext *tag_context,
                         size_t *count) {
    if (!name_passes(stream_step->step, tag_context->tag->name, tag_context))
        return false;
    for (const Expr *test = stream_step->step->predicates; test; test = test->next)
        if (test->kind == EXPR_NUMBER ? ++*count != stream_step->position
                                      : !holds(test, tag_context))
            return false;
    return true;
}

/* False if the step cannot be decided at a start tag. */
static bool make_stream_step(StreamStep *stream_step, const Step *step) {
    *stream_step = (StreamStep){.step = step, .name = SLICE("")};
    /* On the descendant axis a position does not count among siblings. */
    bool may_count = step->axis == AXIS_CHILD;
    for (const Expr *test = step->predicates; test; test = test->next) {
        if (test->kind == EXPR_NUMBER
                ? !may_count || !text_to_count(test->text, &stream_step->position)
                : !is_condition(test))
            return false;
        may_count &= test->kind != EXPR_NUMBER;
    }
    if (step->test == TEST_NAME && !step->uri && !step->predicates)
        stream_step->name = step->name;
    return (step->axis == AXIS_CHILD || step->axis == AXIS_DESCENDANT) &&
           !step_tests_node_type(step);
}

bool path_streams(const Step *steps) {
    bool any_depth = false;
    for (const Step *step = steps; step; step = step->next) {
        if (step_is_dot(step))
            continue;
        if (step_is_plain_attribute(step))
            return !step->next;
        any_depth = step_is_double_slash(step);
        StreamStep stream_step;
        if (!any_depth && !make_stream_step(&stream_step, step))
            return false;
    }
    return !any_depth;
}

static bool add_stream_step(Arena *arena, const Step *step, bool any_depth, const Path *path,
                            const StreamStep ***link) {
    StreamStep *stream_step = arena_take(arena, sizeof *stream_step);
    if (!stream_step)
        return false;
    make_stream_step(stream_step, step);
    stream_step->descends = any_depth || step->axis == AXIS_DESCENDANT;
    stream_step->path = path;
    **link = stream_step;
    *link = &stream_step->next;
    return true;
}

/* `a//@b` becomes two paths: `a/@b` and, with `below`, @b on every element below a. */
static bool compile(Arena *arena, const Step *steps, Path model, bool below, Paths *paths) {
    static const Step any = {.axis = AXIS_CHILD, .test = TEST_ANY, .name = {"*", 1}};
    Path *path = arena_take(arena, sizeof *path);
    if (!path || !VECTOR_ADD(*paths, path))
        return false;
    *path = model;
    const StreamStep **link = &path->first;
    bool any_depth = false;
    for (const Step *step = steps; step; step = step->next) {
        if (step_is_dot(step))
            continue;
        if (step->axis == AXIS_ATTRIBUTE) {
            path->attribute = step;
            return !any_depth || (below ? add_stream_step(arena, &any, true, path, &link)
                                        : compile(arena, steps, model, true, paths));
        }
        if (!step_is_double_slash(step) && !add_stream_step(arena, step, any_depth, path, &link))
            return false;
        any_depth = step_is_double_slash(step);
    }
    return true;
}

bool path_compile(Arena *arena, const Step *steps, Path model, Paths *paths) {
    return compile(arena, steps, model, false, paths);
}
