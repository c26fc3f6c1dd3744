#include "base/text.h"
#include "xpath/planner.h"

/* Summaries are made by recursion over a path's steps. Each count of siblings evaluates the
 * predicates before its own again. */
enum { MAX_SUMMARISED_STEPS = 16, MAX_COUNTED_PREDICATES = 3 };

static PlanStep *add_step(Planner *planner, Axis axis, const Step *test) {
    PlanStep *step = arena_take(planner->arena, sizeof *step);
    if (!step || !VECTOR_ADD(planner->plan->steps, step))
        longjmp(planner->out_of_memory, 1);
    *step = (PlanStep){.index = planner->plan->steps.count - 1,
                       .axis = axis,
                       .test = test,
                       .limit = SIZE_MAX,
                       .stays_below = true,
                       .skips_written = planner->in_part};
    return step;
}

static bool counts_siblings(const Step *step) {
    return step->axis == AXIS_CHILD &&
           predicates_using_position(step->predicates) <= MAX_COUNTED_PREDICATES;
}

PlanStep *plan_outline(Planner *planner, const Step *steps) {
    PlanStep *first = NULL, *last = NULL;
    for (const Step *step = steps; step; step = step->next) {
        if (step_is_dot(step))
            continue;
        bool descends = step_is_double_slash(step) && step->next && counts_siblings(step->next);
        step = descends ? step->next : step;
        PlanStep *added = add_step(planner, descends ? AXIS_DESCENDANT : step->axis, step);
        added->is_listed = !counts_siblings(step) && predicates_using_position(step->predicates);
        added->previous = last;
        last = *(last ? &last->next : &first) = added;
    }
    for (PlanStep *step = last; step && step->previous; step = step->previous)
        step->previous->stays_below = step->stays_below && axis_stays_below(step->axis);
    return first;
}

/* ---- What is stored, awaited and retained ---- */

/* Notes that a target may wait for the end of one of `elements`. */
static void note_awaited(Planner *planner, PatternSet elements) {
    Plan *plan = planner->plan;
    const Pattern *all = plan->projection.patterns.items;
    for (size_t i = 0; i < elements.count; i++) {
        const Pattern *pattern = &all[elements.items[i]];
        if (pattern->axis != AXIS_ATTRIBUTE &&
            (plan->awaited == SIZE_MAX || pattern->depth < all[plan->awaited].depth))
            plan->awaited = elements.items[i];
    }
}

void plan_text(Planner *planner, Reach reach) {
    Projection *projection = &planner->plan->projection;
    uint64_t bits = projection_bits(projection, reach.patterns);
    projection->texts |= bits;
    if (reach.region != REGION_AHEAD)
        projection->outer_text |= bits;
    if (reach.region == REGION_ANCESTOR)
        note_awaited(planner, reach.patterns);
}

static void retain(Planner *planner, PlanStep *step, Retention retention, Reach reach) {
    step->retention = retention;
    planner_require(planner, VECTOR_ADD(planner->plan->retaining, step));
    bool grows = retention == RETAIN_REACHED || retention == RETAIN_TESTED;
    if (grows && reach.patterns.count)
        planner->plan->retained = reach.patterns.items[0];
}

/* Whether a step from nodes in `from` can reach a node that has been pruned. */
static bool looks_behind(Axis axis, Region from) {
    if (axis == AXIS_FOLLOWING_SIBLING)
        return from == REGION_BEHIND;
    return axis == AXIS_PRECEDING_SIBLING ||
           ((axis == AXIS_CHILD || axis_descends(axis)) && from != REGION_AHEAD);
}

static Region region_after(Axis axis, Region from) {
    if (looks_behind(axis, from) || from == REGION_BEHIND)
        return REGION_BEHIND;
    if (axis == AXIS_FOLLOWING_SIBLING)
        return REGION_AHEAD;
    return axis_is_reverse(axis) ? REGION_ANCESTOR : from;
}

/* Has the step's nodes stored, and returns their patterns. */
static PatternSet project(Planner *planner, PlanStep *step, PatternSet from) {
    Plan *plan = planner->plan;
    Projection *projection = &plan->projection;
    PatternSet patterns = projection_step(projection, from, step->axis, step->test);
    bool goes_up = axis_ascends(step->axis) || step->axis == AXIS_SELF;
    step->bits =
        goes_up && step->test->test == TEST_NODE ? ANY_NODE : projection_bits(projection, patterns);
    /* Of the nodes that //@a passes through, only those with the attribute are needed. */
    bool leads_to_attribute =
        step_is_double_slash(step->test) && step->next && step->next->axis == AXIS_ATTRIBUTE;
    bool owner_is_kept = step->axis == AXIS_ATTRIBUTE &&
                         !(step->previous && step_is_double_slash(step->previous->test));
    if (!goes_up && !leads_to_attribute && !owner_is_kept)
        projection->kept |= step->bits;
    plan->reads_uris |= step->test->uri != NULL;
    plan->reads_namespaces |= step->axis == AXIS_NAMESPACE;
    plan->needs_document |= step->axis == AXIS_FOLLOWING || step->axis == AXIS_PRECEDING;
    return patterns;
}

/* ---- Predicates ---- */

/* The value of a number that is a count, or SIZE_MAX. */
static size_t count_of(const Expr *number) {
    size_t count;
    return number->kind == EXPR_NUMBER && text_to_count(number->text, &count) ? count : SIZE_MAX;
}

/* The highest position at which a test can hold, or SIZE_MAX. If there is one, the test does not
 * read last(). */
static size_t bound_of(const Expr *test) {
    if (expr_is_logical(test)) {
        size_t bound = test->kind == EXPR_AND ? SIZE_MAX : 0;
        for (const Expr *operand = test->operands; operand; operand = operand->next) {
            size_t own = bound_of(operand);
            if (own == SIZE_MAX && expr_calls(operand, FUNCTION_LAST))
                return SIZE_MAX;
            bound = test->kind == EXPR_AND ? smaller(bound, own) : larger(bound, own);
        }
        return bound;
    }
    if (test->kind != EXPR_EQUALITY && test->kind != EXPR_RELATION)
        return SIZE_MAX;
    const Expr *right = test->operands->next;
    size_t bound = count_of(right);
    if (test->operands->function != FUNCTION_POSITION || right->next || bound == SIZE_MAX ||
        (right->joiner[0] != '=' && right->joiner[0] != '<'))
        return SIZE_MAX;
    return bound - (bound && strcmp(right->joiner, "<") == 0);
}

static size_t highest_position(const Expr *predicate) {
    return predicate->kind == EXPR_NUMBER ? count_of(predicate) : bound_of(predicate);
}

PlanStep *plan_counter(Planner *planner, SiblingCounters *siblings, bool later) {
    PlanStep **counter = later ? &siblings->after : &siblings->before;
    if (*counter)
        return *counter;
    *counter = add_step(planner, later ? AXIS_FOLLOWING_SIBLING : AXIS_PRECEDING_SIBLING,
                        siblings->step->test);
    (*counter)->bits = siblings->step->bits;
    (*counter)->need = NEED_COUNT;
    if (later ? siblings->reach.region == REGION_BEHIND : siblings->siblings_are_pruned)
        retain(planner, *counter, RETAIN_SUMMARY, siblings->reach);
    if (later && siblings->siblings_are_pruned)
        note_awaited(planner,
                     projection_parents(&planner->plan->projection, siblings->reach.patterns));
    return *counter;
}

/* A counter applies the step's predicates that come before `predicate`. */
static void finish_counter(PlanStep *counter, const PlanStep *step, const PlanTerm *predicate) {
    if (counter) {
        counter->predicates = step->predicates;
        counter->end = predicate;
    }
}

static void plan_predicates(Planner *planner, PlanStep *step, Reach reach,
                            bool siblings_are_pruned) {
    size_t positional = predicates_using_position(step->test->predicates), left = positional;
    PlanTerm *last = NULL;
    for (const Expr *expr = step->test->predicates; expr; expr = expr->next) {
        bool is_first_position = left == positional && predicate_uses_position(expr);
        left -= predicate_uses_position(expr);
        Context context = {reach, .in_predicate = true};
        /* The counters of a later predicate evaluate this one on the earlier siblings too. */
        if (left && siblings_are_pruned && !step->is_listed)
            context.reach.region = REGION_BEHIND;
        SiblingCounters siblings = {step, context.reach, siblings_are_pruned, NULL, NULL};
        context.siblings = step->is_listed ? NULL : &siblings;
        PlanTerm *predicate = plan_predicate(planner, expr, &context);
        if (last)
            last->next = predicate;
        else
            step->predicates = predicate;
        last = predicate;
        finish_counter(siblings.before, step, predicate);
        finish_counter(siblings.after, step, predicate);
        if (is_first_position) {
            step->limit = highest_position(expr);
            step->counter = siblings.before;
            step->end = step->is_listed ? predicate : NULL;
        }
    }
}

/* ---- Steps ---- */

Reach plan_head_step(Planner *planner, PlanStep *step, Reach from, bool is_last) {
    Reach reach = {project(planner, step, from.patterns), is_last ? REGION_AHEAD : REGION_ANCESTOR};
    const PlanStep *previous = step->previous;
    step->follows_tests = previous && (previous->follows_tests || previous->predicates);
    plan_predicates(planner, step, reach, true);
    return reach;
}

static Retention choose_retention(const PlanStep *step, Region from, bool is_summarised,
                                  size_t path_length) {
    if (step->is_listed) {
        bool is_near = step->axis == AXIS_PRECEDING_SIBLING && step->limit != SIZE_MAX;
        return is_near && from != REGION_BEHIND ? RETAIN_NEAREST : RETAIN_TESTED;
    }
    if (is_summarised)
        return RETAIN_SUMMARY;
    return path_length <= MAX_SUMMARISED_STEPS ? RETAIN_REACHED : RETAIN_TESTED;
}

static size_t count_steps(const PlanStep *steps) {
    size_t count = 0;
    for (const PlanStep *step = steps; step; step = step->next)
        count++;
    return count;
}

static Reach plan_steps(Planner *planner, PlanStep *steps, const PlanTerm *path, NodeUse use,
                        Reach reach) {
    size_t length = count_steps(steps);
    for (PlanStep *step = steps; step; step = step->next) {
        Reach from = reach;
        reach =
            (Reach){project(planner, step, from.patterns), region_after(step->axis, from.region)};
        step->need = path->is_summarised ? use.need : NEED_ANY;
        step->reads_text = use.reads_text;
        bool is_behind = looks_behind(step->axis, from.region);
        plan_predicates(planner, step, reach, is_behind);
        if (is_behind)
            retain(planner, step, choose_retention(step, from.region, path->is_summarised, length),
                   reach);
        if (step->axis == AXIS_FOLLOWING_SIBLING)
            note_awaited(planner, projection_parents(&planner->plan->projection, from.patterns));
        else if (is_behind && from.region == REGION_ANCESTOR && axis_stays_below(step->axis))
            note_awaited(planner, from.patterns);
    }
    return reach;
}

/* Whether no node can be reached in two ways, so that counts may be added up. */
static bool reaches_each_once(const PlanStep *steps) {
    bool is_single = true, is_nested = false;
    for (const PlanStep *step = steps; step; step = step->next) {
        if (axis_stays_below(step->axis) ? is_nested && axis_descends(step->axis) : !is_single)
            return false;
        is_single &= step->axis == AXIS_SELF || step->axis == AXIS_PARENT;
        is_nested |= axis_descends(step->axis) || step->axis == AXIS_ANCESTOR ||
                     step->axis == AXIS_ANCESTOR_OR_SELF || step->axis == AXIS_FOLLOWING ||
                     step->axis == AXIS_PRECEDING;
    }
    return true;
}

PlanTerm *plan_tail(Planner *planner, PlanStep *steps, Reach *reach) {
    PlanTerm *path = plan_term(planner, TERM_PATH, TYPE_NODES);
    path->need = NEED_ALL;
    path->steps = steps;
    *reach = plan_steps(planner, steps, path, (NodeUse){NEED_ALL, false, NULL}, *reach);
    return path;
}

/* ---- Expressions that give nodes ---- */

static void plan_start(Planner *planner, PlanTerm *path, const Expr *expr, const Context *context,
                       Reach *reach) {
    *reach = context->reach;
    path->absolute = expr->absolute;
    if (expr->absolute)
        *reach = (Reach){planner->document, REGION_ANCESTOR};
    if (!expr->operands)
        return;
    path->operands =
        plan_nodes(planner, expr->operands, (NodeUse){NEED_ALL, false, NULL}, context, reach);
    plan_finish_term(path);
    PlanTerm *first = NULL, **link = &first;
    for (const Expr *predicate = expr->predicates; predicate; predicate = predicate->next) {
        *link = plan_predicate(planner, predicate, &(Context){*reach, .in_predicate = true});
        link = &(*link)->next;
    }
    path->predicates = first;
    path->limit = expr->predicates ? highest_position(expr->predicates) : SIZE_MAX;
}

/* Notes what a location path depends on. Its steps are complete. */
static void find_anchor(PlanTerm *path) {
    const PlanStep *step = path->absolute ? NULL : path->steps;
    path->height = path->absolute ? SIZE_MAX : 0;
    for (; step && step_is_dot_dot(step->test); step = step->next)
        path->height++;
    if (step && axis_ascends(step->axis)) {
        path->height += step->axis != AXIS_ANCESTOR_OR_SELF;
        path->anchor_bits = step->axis == AXIS_PARENT ? ANY_NODE : step->bits;
    }
    while (step && (axis_ascends(step->axis) || step->axis == AXIS_SELF))
        step = step->next;
    if (step && !step->is_listed && axis_goes_sideways(step->axis))
        path->sideways = step;
    path->is_cached = path->height > 0 || !(path->anchor_bits & ANY_NODE);
}

static void append_filter(Planner *planner, PlanTerm *path, PlanStep *steps, const Filter *filter,
                          Reach reach) {
    PlanStep *added = add_step(planner, AXIS_SELF, &any_node_step), *last = steps;
    added->bits = ANY_NODE;
    added->predicates = plan_filter(planner, filter, &(Context){reach, .in_predicate = true});
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = added;
    else
        path->steps = added;
}

static PlanTerm *plan_path(Planner *planner, const Expr *expr, NodeUse use, const Context *context,
                           Reach *reach) {
    PlanTerm *path = plan_term(planner, TERM_PATH, TYPE_NODES);
    PlanStep *steps = plan_outline(planner, expr->steps);
    path->steps = steps;
    path->need = use.need;
    path->is_summarised = use.need != NEED_ALL && !expr->operands &&
                          count_steps(steps) <= MAX_SUMMARISED_STEPS &&
                          (use.need != NEED_COUNT || reaches_each_once(steps));
    plan_start(planner, path, expr, context, reach);
    *reach = plan_steps(planner, steps, path, use, *reach);
    if (!expr->operands)
        find_anchor(path);
    if (use.filter)
        append_filter(planner, path, steps, use.filter, *reach);
    if (use.reads_text)
        plan_text(planner, *reach);
    return path;
}

static PlanTerm *plan_union(Planner *planner, const Expr *expr, NodeUse use, const Context *context,
                            Reach *reach) {
    PlanTerm *term = plan_term(planner, TERM_UNION, TYPE_NODES), **link = &term->operands;
    term->need = use.need;
    term->is_summarised = use.need != NEED_ALL && use.need != NEED_COUNT;
    use.need = term->is_summarised ? use.need : NEED_ALL;
    *reach = (Reach){.region = REGION_AHEAD};
    for (const Expr *operand = expr->operands; operand; operand = operand->next) {
        Reach own;
        *link = plan_nodes(planner, operand, use, context, &own);
        link = &(*link)->next;
        reach->patterns =
            projection_union(&planner->plan->projection, reach->patterns, own.patterns);
        reach->region = own.region > reach->region ? own.region : reach->region;
    }
    return plan_finish_term(term);
}

static PlanTerm *plan_id(Planner *planner, const Expr *call, NodeUse use, const Context *context,
                         Reach *reach) {
    Plan *plan = planner->plan;
    plan->reads_ids = plan->projection.keeps_all = true;
    *reach = (Reach){planner->document, REGION_BEHIND};
    PlanTerm *term = plan_term(planner, TERM_ID, TYPE_NODES);
    term->need = use.need;
    term->operands =
        call->operands->type == TYPE_NODES
            ? plan_nodes(planner, call->operands, (NodeUse){NEED_ALL, true, NULL}, context, NULL)
            : plan_value(planner, call->operands, TYPE_STRING, context);
    return plan_finish_term(term);
}

/* Whether `expr` is (nodes)[1]. */
static bool takes_first(const Expr *expr) {
    const Expr *predicate = expr->predicates;
    return predicate && !predicate->next && !expr->steps && predicate->kind == EXPR_NUMBER &&
           slice_is(predicate->text, "1");
}

PlanTerm *plan_nodes(Planner *planner, const Expr *expr, NodeUse use, const Context *context,
                     Reach *reach) {
    Reach unused;
    reach = reach ? reach : &unused;
    if (expr->kind == EXPR_UNION)
        return plan_union(planner, expr, use, context, reach);
    if (expr->kind == EXPR_CALL)
        return plan_id(planner, expr, use, context, reach);
    if (takes_first(expr) && !use.filter && (use.need == NEED_ANY || use.need == NEED_FIRST))
        return plan_nodes(planner, expr->operands, use, context, reach);
    return plan_path(planner, expr, use, context, reach);
}
