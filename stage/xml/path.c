#include "xml/path.h"

#include "base/text.h"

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
