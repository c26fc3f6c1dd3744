#include "xpath/stream_path.h"

#include "base/name.h"
#include "base/text.h"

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
    if (!expr_is_logical(expr) && !EXPR_CALLS(expr, "not"))
        return is_attribute(expr);
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_condition(operand))
            return false;
    return true;
}

bool stream_step_init(StreamStep *stream_step, const Step *step, bool numbered) {
    *stream_step = (StreamStep){.step = step, .name = SLICE(""), .end = step->predicates};
    for (; stream_step->end; stream_step->end = stream_step->end->next) {
        if (stream_step->end->kind != EXPR_NUMBER) {
            if (!is_condition(stream_step->end))
                break;
            continue;
        }
        if (!numbered || !text_to_count(stream_step->end->text, &stream_step->position))
            break;
        numbered = false;
    }
    if (step->test == TEST_NAME && !step->uri && stream_step->end == step->predicates)
        stream_step->name = step->name;
    return !step_tests_node_type(step);
}

static bool name_passes(const Step *step, Slice name, const TagContext *tag_context) {
    if (!step_tests_name(step))
        return true;
    if (!step->uri)
        return step->test == TEST_NAME ? slice_equal(step->name, name)
                                       : slice_equal(name_prefix(step->name), name_prefix(name));
    Slice prefix = name_prefix(name);
    /* An attribute is not in the default namespace. */
    return (step->test == TEST_PREFIX || slice_equal(name_local(step->name), name_local(name))) &&
           (prefix.size || step->axis != AXIS_ATTRIBUTE) &&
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
    for (const Expr *test = stream_step->step->predicates; test != stream_step->end;
         test = test->next)
        if (test->kind == EXPR_NUMBER ? ++*count != stream_step->position
                                      : !holds(test, tag_context))
            return false;
    return true;
}

static bool make_stream_step(StreamStep *stream_step, const Step *step) {
    /* On the descendant axis a position does not count among siblings. */
    return (step->axis == AXIS_CHILD || step->axis == AXIS_DESCENDANT) &&
           stream_step_init(stream_step, step, step->axis == AXIS_CHILD);
}

bool path_streams(const Step *steps, const Step *last) {
    bool any_depth = false;
    for (const Step *step = steps; step; step = step->next) {
        StreamStep stream_step;
        if (step == last)
            return make_stream_step(&stream_step, step);
        if (step_is_dot(step))
            continue;
        if (step_is_plain_attribute(step))
            return !step->next && !last;
        any_depth = step_is_double_slash(step);
        if (!any_depth && (!make_stream_step(&stream_step, step) || stream_step.end))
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
static bool compile(Arena *arena, const Step *steps, const Step *last, Path model, bool below,
                    Paths *paths) {
    static const Step any = {.axis = AXIS_CHILD, .test = TEST_ANY, .name = {"*", 1}};
    Path *path = arena_take(arena, sizeof *path);
    if (!path || !VECTOR_ADD(*paths, path))
        return false;
    *path = model;
    const StreamStep **link = &path->first;
    bool any_depth = false;
    for (const Step *step = steps; step; step = step == last ? NULL : step->next) {
        if (step_is_dot(step))
            continue;
        if (step->axis == AXIS_ATTRIBUTE) {
            path->attribute = step;
            return !any_depth || (below ? add_stream_step(arena, &any, true, path, &link)
                                        : compile(arena, steps, last, model, true, paths));
        }
        if (!step_is_double_slash(step) && !add_stream_step(arena, step, any_depth, path, &link))
            return false;
        any_depth = step_is_double_slash(step);
    }
    return true;
}

bool path_compile(Arena *arena, const Step *steps, const Step *last, Path model, Paths *paths) {
    return compile(arena, steps, last, model, false, paths);
}

static bool is_dot_dot(const Step *step) {
    return step->axis == AXIS_PARENT && step->test == TEST_NODE && !step->predicates;
}

static const Step *skip_dot_dots(const Step *step, size_t *count) {
    for (*count = 0; step && (is_dot_dot(step) || step_is_dot(step)); step = step->next)
        *count += is_dot_dot(step);
    return step;
}

bool path_climbs(const Step *steps) {
    size_t count;
    const Step *step = skip_dot_dots(steps, &count);
    if (step && (step->axis == AXIS_PARENT || step->axis == AXIS_ANCESTOR ||
                 step->axis == AXIS_ANCESTOR_OR_SELF)) {
        StreamStep stream_step;
        if (!stream_step_init(&stream_step, step, true) || stream_step.end)
            return false;
        step = step->next;
    }
    return step && step_is_plain_attribute(step) && !step->next;
}

static TagContext tag_context_at(const OpenElements *open_elements, size_t depth) {
    return (TagContext){open_elements_at(open_elements, depth - 1), open_elements, depth};
}

static bool values_differ(ClimbedValue a, ClimbedValue b) {
    return !slice_equal(text_trim(a.attribute->value), text_trim(b.attribute->value));
}

/* Adds the attributes that `step` selects. They precede, in the document, any taken earlier. */
static void take_attribute(const TagContext *tag_context, const Step *step, ClimbedValues *values) {
    ClimbedValue later = values->first;
    bool is_first = true;
    for (size_t i = 0;
         (i = tag_context_find_attribute(tag_context, step, i)) < tag_context->tag->count; i++) {
        ClimbedValue value = {&tag_context->tag->attributes[i], tag_context->depth};
        if (is_first)
            values->first = value;
        else if (values_differ(value, values->first))
            values->other = value;
        is_first = false;
    }
    if (later.attribute && values_differ(later, values->first))
        values->other = later;
}

ClimbedValues path_climb(const Step *steps, const OpenElements *open_elements) {
    size_t count;
    const Step *step = skip_dot_dots(steps, &count);
    ClimbedValues value = {0};
    if (count >= open_elements->depth)
        return value;
    size_t depth = open_elements->depth - count;
    if (step->axis == AXIS_ATTRIBUTE) {
        TagContext tag_context = tag_context_at(open_elements, depth);
        take_attribute(&tag_context, step, &value);
        return value;
    }
    StreamStep stream_step;
    stream_step_init(&stream_step, step, true);
    depth -= step->axis != AXIS_ANCESTOR_OR_SELF;
    /* Positions count outwards, but of several nodes it is the outermost whose value is taken. */
    for (size_t passed = 0; depth > 0; depth = step->axis == AXIS_PARENT ? 0 : depth - 1) {
        TagContext tag_context = tag_context_at(open_elements, depth);
        if (stream_step_accepts(&stream_step, &tag_context, &passed))
            take_attribute(&tag_context, step->next, &value);
    }
    return value;
}
