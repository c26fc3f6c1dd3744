#include "xpath/planner.h"

/* A head is matched by recursion over its steps. */
enum { MAX_HEAD_STEPS = 64 };

/* Whether no ancestor of an element that matches `head` can pass `wanted`. */
static bool is_absent_above(const PlanStep *head, const Step *wanted) {
    for (const PlanStep *step = head; step; step = step->previous)
        if (step->axis != AXIS_CHILD || (step != head && steps_may_coincide(step->test, wanted)))
            return false;
    return !step_tests_node_type(wanted);
}

/* Whether the steps after `head` reach nothing that comes before the element which `head` does. */
static bool tail_stays_ahead(const PlanStep *head) {
    size_t depth = 0; /* the least, below that element */
    for (const PlanStep *step = head->next; step; step = step->next) {
        if (axis_stays_below(step->axis)) {
            depth += step->axis != AXIS_SELF && step->axis != AXIS_DESCENDANT_OR_SELF;
        } else if (step->axis == AXIS_ANCESTOR || step->axis == AXIS_ANCESTOR_OR_SELF) {
            if (!is_absent_above(head, step->test))
                return false;
            depth = 0;
        } else if (step->axis == AXIS_PARENT && depth) {
            depth--;
        } else {
            /* With no position, each of many siblings would list all that follow it. */
            const Expr *first = step->test->predicates;
            bool is_near = step->axis == AXIS_FOLLOWING_SIBLING && first &&
                           first->kind == EXPR_NUMBER && step == head->next;
            if (!is_near && !(axis_is_among_siblings(step->axis) && depth))
                return false;
        }
    }
    return true;
}

/* The last step of the longest head; NULL if there is none. */
static PlanStep *find_head(PlanStep *steps) {
    PlanStep *head = NULL;
    size_t count = 0;
    for (PlanStep *step = steps; step && !step->is_listed && count++ < MAX_HEAD_STEPS;
         step = step->next) {
        if (step->axis != AXIS_CHILD && step->axis != AXIS_SELF && !axis_descends(step->axis))
            break;
        /* Only elements are matched, so a step that may reach other nodes cannot end the head,
         * unless the next step finds nothing from those. */
        bool to_attribute = step->next && step->next->axis == AXIS_ATTRIBUTE;
        if ((!step_tests_node_type(step->test) || to_attribute || !step->next) &&
            tail_stays_ahead(step))
            head = step;
    }
    return head;
}

/* Returns the patterns of what the branch selects. */
static PatternSet plan_branch(Planner *planner, size_t target, const Expr *expr) {
    Plan *plan = planner->plan;
    Branch branch = {.target = target};
    Reach reach = {planner->document, REGION_AHEAD};
    if (expr->kind == EXPR_PATH && !expr->operands) {
        PlanStep *steps = plan_outline(planner, expr->steps), *head = find_head(steps);
        for (; head && steps != head->next; steps = steps->next)
            reach = plan_head_step(planner, steps, reach, steps == head);
        branch.head = head;
        if (head)
            plan->head_bits |= projection_bits(&plan->projection, reach.patterns);
        if (steps || !head)
            branch.tail = plan_tail(planner, steps, &reach);
    } else {
        branch.tail = plan_nodes(planner, expr, (NodeUse){NEED_ALL, false, NULL},
                                 &(Context){.reach = reach}, &reach);
    }
    plan->needs_document |= !branch.head;
    planner_require(planner, VECTOR_ADD(plan->branches, branch));
    return reach.patterns;
}

static void plan_content(Planner *planner, PatternSet elements) {
    Projection *projection = &planner->plan->projection;
    PatternSet inside =
        projection_step(projection, elements, AXIS_DESCENDANT_OR_SELF, &any_node_step);
    PatternSet attributes = projection_step(projection, inside, AXIS_ATTRIBUTE, &any_node_step);
    projection->texts |= projection_bits(projection, attributes);
    projection->kept |= projection_bits(projection, inside);
    planner->plan->reads_names = true;
}

static void plan_parts(Planner *planner, const PlanSpec *spec, PatternSet elements) {
    Context context = {.reach = {elements, REGION_AHEAD}};
    planner->in_part = true;
    for (const PlannedPart *part = spec->parts; part < spec->parts + spec->part_count; part++) {
        const PlanTerm *term = NULL;
        if (part->expr && part->expr->type == TYPE_NODES)
            term =
                plan_nodes(planner, part->expr, (NodeUse){part->need, true, NULL}, &context, NULL);
        else if (part->expr)
            term = plan_value(planner, part->expr, TYPE_STRING, &context);
        planner_require(planner, VECTOR_ADD(planner->plan->parts, term));
    }
}

static void plan_query(Planner *planner, const PlanSpec *spec) {
    Plan *plan = planner->plan;
    Projection *projection = &plan->projection;
    planner->document = projection_init(projection, planner->arena);
    projection->keeps_all = spec->keeps_all;
    PatternSet selected = {0};
    for (size_t i = 0; i < spec->target_count; i++)
        FOR_BRANCHES (branch, spec->targets[i])
            selected = projection_union(projection, selected, plan_branch(planner, i, branch));
    PatternSet elements = projection_elements(projection, selected);
    projection->placed = projection_bits(projection, elements) | plan->head_bits;
    if (spec->reads_own_text)
        plan_text(planner, (Reach){selected, REGION_AHEAD});
    if (spec->reads_content)
        plan_content(planner, elements);
    plan_parts(planner, spec, elements);
    projection_finish(projection);
    plan->needs_document |= projection->keeps_all;
    plan->reads_names |= projection->shares_bits || spec->reads_names;
    if (projection->keeps_all && plan->reads_namespaces)
        projection->with_namespaces = UINT64_MAX;
}

bool plan_compile(Plan *plan, const PlanSpec *spec, Arena *arena) {
    *plan = (Plan){.awaited = SIZE_MAX, .retained = SIZE_MAX};
    Planner planner = {.plan = plan, .arena = arena};
    if (setjmp(planner.out_of_memory))
        return false;
    plan_query(&planner, spec);
    return !plan->projection.failed;
}

void plan_free(Plan *plan) {
    projection_free(&plan->projection);
    free(plan->branches.items);
    free(plan->parts.items);
    free(plan->steps.items);
    free(plan->retaining.items);
}
