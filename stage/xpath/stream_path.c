#include "xpath/stream_path.h"

#include "base/name.h"
#include "base/text.h"

bool step_is_plain_attribute(const Step *step) {
    return step->axis == AXIS_ATTRIBUTE && step->test <= TEST_ANY && !step->predicates;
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
    if (expr->kind > EXPR_AND && !(expr->kind == EXPR_CALL && slice_is(expr->text, "not")))
        return is_attribute(expr);
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!is_condition(operand))
            return false;
    return true;
}

bool hop_from_step(Hop *hop, const Step *step, bool numbered) {
    *hop = (Hop){.step = step, .name = SLICE(""), .end = step->predicates};
    for (; hop->end; hop->end = hop->end->next) {
        if (hop->end->kind != EXPR_NUMBER) {
            if (!is_condition(hop->end))
                break;
            continue;
        }
        if (!numbered || !text_to_count(hop->end->text, &hop->position))
            break;
        numbered = false;
    }
    if (step->test == TEST_NAME && !step->uri && hop->end == step->predicates)
        hop->name = step->name;
    return step->test <= TEST_ANY;
}

static bool name_passes(const Step *step, Slice name, const Site *site) {
    if (step->test >= TEST_ANY)
        return true;
    if (!step->uri)
        return step->test == TEST_NAME ? slice_equal(step->name, name)
                                       : slice_equal(name_prefix(step->name), name_prefix(name));
    Slice prefix = name_prefix(name);
    /* An attribute is not in the default namespace. */
    return (step->test == TEST_PREFIX || slice_equal(name_local(step->name), name_local(name))) &&
           (prefix.size || step->axis != AXIS_ATTRIBUTE) &&
           slice_is(ancestors_resolve(site->ancestors, site->depth, prefix), step->uri);
}

size_t site_find_attribute(const Site *site, const Step *step, size_t start) {
    const Tag *tag = site->tag;
    while (start < tag->count && (!name_passes(step, tag->attributes[start].name, site) ||
                                  is_declaration(tag->attributes[start].name)))
        start++;
    return start;
}

static bool comparison_holds(const Expr *expr, const Site *site) {
    const Expr *left = expr->operands, *right = left->next;
    bool equal = right->joiner[0] == '=', swapped = left->kind == EXPR_LITERAL;
    const Step *step = (swapped ? right : left)->steps;
    Slice literal = (swapped ? left : right)->text;
    for (size_t i = 0; (i = site_find_attribute(site, step, i)) < site->tag->count; i++)
        if (slice_equal(site->tag->attributes[i].value, literal) == equal)
            return true;
    return false;
}

static bool holds(const Expr *expr, const Site *site) {
    if (expr->kind == EXPR_PATH)
        return site_find_attribute(site, expr->steps, 0) < site->tag->count;
    if (expr->kind == EXPR_EQUALITY)
        return comparison_holds(expr, site);
    if (expr->kind == EXPR_CALL)
        return !holds(expr->operands, site);
    bool decisive = expr->kind == EXPR_OR;
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (holds(operand, site) == decisive)
            return decisive;
    return !decisive;
}

bool hop_accepts(const Hop *hop, const Site *site, size_t *count) {
    if (!name_passes(hop->step, site->tag->name, site))
        return false;
    for (const Expr *test = hop->step->predicates; test != hop->end; test = test->next)
        if (test->kind == EXPR_NUMBER ? ++*count != hop->position : !holds(test, site))
            return false;
    return true;
}

static bool make_hop(Hop *hop, const Step *step) {
    /* On the descendant axis a position does not count among siblings. */
    return (step->axis == AXIS_CHILD || step->axis == AXIS_DESCENDANT) &&
           hop_from_step(hop, step, step->axis == AXIS_CHILD);
}

bool path_streams(const Step *steps, const Step *cut) {
    bool gap = false;
    for (const Step *step = steps; step; step = step->next) {
        Hop hop;
        if (step == cut)
            return make_hop(&hop, step);
        if (step_is_dot(step))
            continue;
        if (step_is_plain_attribute(step))
            return !step->next && !cut;
        gap = step_is_gap(step);
        if (!gap && (!make_hop(&hop, step) || hop.end))
            return false;
    }
    return !gap;
}

static bool add_hop(Arena *arena, const Step *step, bool gap, const Path *path, const Hop ***link) {
    Hop *hop = arena_take(arena, sizeof *hop);
    if (!hop)
        return false;
    make_hop(hop, step);
    hop->descends = gap || step->axis == AXIS_DESCENDANT;
    hop->path = path;
    **link = hop;
    *link = &hop->next;
    return true;
}

/* `a//@b` is `a/@b` together with the same on every element below; `below` picks the second. */
static bool compile(Arena *arena, const Step *steps, const Step *cut, Path model, bool below,
                    Paths *paths) {
    static const Step any = {.axis = AXIS_CHILD, .test = TEST_ANY, .name = {"*", 1}};
    Path *path = arena_take(arena, sizeof *path);
    if (!path || !VECTOR_ADD(*paths, path))
        return false;
    *path = model;
    const Hop **link = &path->first;
    bool gap = false;
    for (const Step *step = steps; step; step = step == cut ? NULL : step->next) {
        if (step_is_dot(step))
            continue;
        if (step->axis == AXIS_ATTRIBUTE) {
            path->attribute = step;
            return !gap || (below ? add_hop(arena, &any, true, path, &link)
                                  : compile(arena, steps, cut, model, true, paths));
        }
        if (!step_is_gap(step) && !add_hop(arena, step, gap, path, &link))
            return false;
        gap = step_is_gap(step);
    }
    return true;
}

bool path_compile(Arena *arena, const Step *steps, const Step *cut, Path model, Paths *paths) {
    return compile(arena, steps, cut, model, false, paths);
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
        Hop hop;
        if (!hop_from_step(&hop, step, true) || hop.end)
            return false;
        step = step->next;
    }
    return step && step_is_plain_attribute(step) && !step->next;
}

static Site site_at(const Ancestors *ancestors, size_t depth) {
    return (Site){ancestors_at(ancestors, depth - 1), ancestors, depth};
}

/* The attributes at `site` come before any that were taken earlier. */
static void take_attribute(const Site *site, const Step *step, ClimbedValues *values) {
    Slice later = values->first;
    bool is_first = true;
    for (size_t i = 0; (i = site_find_attribute(site, step, i)) < site->tag->count; i++) {
        Slice value = site->tag->attributes[i].value;
        if (is_first)
            values->first = value;
        else if (!slice_equal(text_trim(value), text_trim(values->first)))
            values->other = value;
        is_first = false;
    }
    if (later.data && !slice_equal(text_trim(later), text_trim(values->first)))
        values->other = later;
}

ClimbedValues path_climb(const Step *steps, const Ancestors *ancestors) {
    size_t count;
    const Step *step = skip_dot_dots(steps, &count);
    ClimbedValues value = {0};
    if (count >= ancestors->depth)
        return value;
    size_t depth = ancestors->depth - count;
    if (step->axis == AXIS_ATTRIBUTE) {
        Site site = site_at(ancestors, depth);
        take_attribute(&site, step, &value);
        return value;
    }
    Hop hop;
    hop_from_step(&hop, step, true);
    depth -= step->axis != AXIS_ANCESTOR_OR_SELF;
    /* Positions count outwards, but of several nodes it is the outermost whose value is taken. */
    for (size_t passed = 0; depth > 0; depth = step->axis == AXIS_PARENT ? 0 : depth - 1) {
        Site site = site_at(ancestors, depth);
        if (hop_accepts(&hop, &site, &passed))
            take_attribute(&site, step->next, &value);
    }
    return value;
}
