#include "xpath/projection.h"

/* Past PATTERN_BITS, patterns share bits. Past MAX_PATTERNS, trying them all on each element would
 * cost more than it saves. */
enum { DOCUMENT = 0, PATTERN_BITS = 62, MAX_PATTERNS = 2000 };

const Step any_node_step = {.axis = AXIS_SELF, .test = TEST_NODE, .name = {"node()", 6}};

static bool same_test(const Step *a, const Step *b) {
    return a->test == b->test && a->uri == b->uri && slice_equal(a->name, b->name);
}

static size_t add_pattern(Projection *projection, size_t from, Axis axis, const Step *test) {
    if (projection->failed || projection->keeps_all ||
        (axis == AXIS_SELF && test->test == TEST_NODE))
        return from;
    const Pattern *outer = &projection->patterns.items[from];
    if (axis == AXIS_CHILD && outer->axis == AXIS_DESCENDANT_OR_SELF &&
        outer->test->test == TEST_NODE)
        return add_pattern(projection, outer->from, AXIS_DESCENDANT, test);
    size_t count = projection->patterns.count;
    for (size_t i = 1; i < count; i++) {
        const Pattern *known = &projection->patterns.items[i];
        if (known->from == from && known->axis == axis && same_test(known->test, test))
            return i;
    }
    Pattern pattern = {.from = from,
                       .axis = axis,
                       .test = test,
                       .bit = (uint64_t)2 << (count - 1) % PATTERN_BITS,
                       .from_bit = outer->bit,
                       .depth = outer->depth + (axis != AXIS_SELF)};
    projection->shares_bits |= count > PATTERN_BITS;
    projection->keeps_all |= count == MAX_PATTERNS;
    projection->failed |= !VECTOR_ADD(projection->patterns, pattern);
    return projection->failed ? from : count;
}

static size_t parent_of(Projection *projection, size_t index) {
    if (index == DOCUMENT)
        return DOCUMENT;
    Pattern pattern = projection->patterns.items[index];
    if (pattern.axis == AXIS_SELF)
        return parent_of(projection, pattern.from);
    if (pattern.axis == AXIS_DESCENDANT_OR_SELF)
        return add_pattern(projection, DOCUMENT, AXIS_DESCENDANT_OR_SELF, &any_node_step);
    return pattern.axis == AXIS_DESCENDANT
               ? add_pattern(projection, pattern.from, AXIS_DESCENDANT_OR_SELF, &any_node_step)
               : pattern.from;
}

static size_t follow(Projection *projection, size_t from, Axis axis, const Step *test) {
    switch (axis) {
    case AXIS_PARENT:
        return add_pattern(projection, parent_of(projection, from), AXIS_SELF, test);
    case AXIS_FOLLOWING_SIBLING:
    case AXIS_PRECEDING_SIBLING:
        return add_pattern(projection, parent_of(projection, from), AXIS_CHILD, test);
    case AXIS_ANCESTOR:
    case AXIS_ANCESTOR_OR_SELF:
        return add_pattern(projection, DOCUMENT, AXIS_DESCENDANT_OR_SELF, test);
    case AXIS_FOLLOWING:
    case AXIS_PRECEDING:
        return add_pattern(projection, DOCUMENT, AXIS_DESCENDANT, test);
    default:
        return add_pattern(projection, from, axis, test);
    }
}

/* An empty set with room for `size` patterns, unless memory ran out. */
static PatternSet new_set(Projection *projection, size_t size) {
    size_t *items = arena_take(projection->arena, (size + 1) * sizeof *items);
    projection->failed |= !items;
    return (PatternSet){items, 0};
}

static void set_add(PatternSet *set, size_t pattern) {
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == pattern)
            return;
    if (set->items)
        set->items[set->count++] = pattern;
}

PatternSet projection_init(Projection *projection, Arena *arena) {
    *projection = (Projection){.arena = arena};
    Pattern document = {.axis = AXIS_SELF, .test = &any_node_step, .bit = 1};
    if (!VECTOR_ADD(projection->patterns, document)) {
        projection->failed = true;
        return (PatternSet){0};
    }
    PatternSet set = new_set(projection, 1);
    set_add(&set, DOCUMENT);
    return set;
}

PatternSet projection_step(Projection *projection, PatternSet from, Axis axis, const Step *test) {
    PatternSet set = new_set(projection, from.count);
    for (size_t i = 0; i < from.count; i++)
        set_add(&set, follow(projection, from.items[i], axis, test));
    /* The context may be an attribute, which no pattern of descendants fits. */
    return axis == AXIS_ANCESTOR_OR_SELF && test->test == TEST_NODE
               ? projection_union(projection, set, from)
               : set;
}

PatternSet projection_parents(Projection *projection, PatternSet of) {
    return projection_step(projection, of, AXIS_PARENT, &any_node_step);
}

PatternSet projection_union(Projection *projection, PatternSet a, PatternSet b) {
    PatternSet set = new_set(projection, a.count + b.count);
    for (size_t i = 0; i < a.count + b.count; i++)
        set_add(&set, i < a.count ? a.items[i] : b.items[i - a.count]);
    return set;
}

PatternSet projection_elements(Projection *projection, PatternSet of) {
    const Pattern *all = projection->patterns.items;
    PatternSet set = new_set(projection, of.count);
    for (size_t i = 0; i < of.count; i++) {
        size_t at = of.items[i];
        while (at && (all[at].axis == AXIS_SELF || all[at].axis == AXIS_DESCENDANT_OR_SELF))
            at = all[at].from;
        set_add(&set, all[at].axis == AXIS_ATTRIBUTE ? all[at].from : of.items[i]);
    }
    return set;
}

uint64_t projection_bits(const Projection *projection, PatternSet set) {
    uint64_t bits = 0;
    for (size_t i = 0; i < set.count; i++)
        bits |= projection->patterns.items[set.items[i]].bit;
    return bits;
}

void projection_finish(Projection *projection) {
    FOR_EACH (pattern, projection->patterns) {
        bool keeps_leaves =
            step_tests_node_type(pattern->test) && (pattern->bit & projection->kept);
        if (pattern->axis == AXIS_ATTRIBUTE)
            projection->with_attributes |= pattern->from_bit;
        else if (pattern->axis == AXIS_NAMESPACE)
            projection->with_namespaces |= pattern->from_bit;
        else if (keeps_leaves && pattern->axis == AXIS_CHILD)
            projection->with_leaves |= pattern->from_bit;
        else if (keeps_leaves && pattern->axis != AXIS_SELF)
            projection->above_leaves |= pattern->from_bit;
    }
    if (projection->keeps_all) {
        projection->shares_bits = true;
        projection->kept = projection->texts = projection->placed = UINT64_MAX;
        projection->with_attributes = projection->with_leaves = UINT64_MAX;
    }
}

void projection_describe(const Projection *projection, size_t pattern, Buffer *out) {
    if (pattern == DOCUMENT)
        return;
    const Pattern *own = &projection->patterns.items[pattern];
    projection_describe(projection, own->from, out);
    const char *joint = own->axis == AXIS_CHILD ? "/" : "//";
    if (own->axis == AXIS_SELF)
        joint = "/self::";
    buffer_format(out, "%s%s%.*s", joint, own->test->test == TEST_LOCAL ? "*:" : "",
                  SHOWN(own->test->test == TEST_LOCAL ? own->test->local : own->test->name));
}

void projection_free(Projection *projection) {
    free(projection->patterns.items);
}
