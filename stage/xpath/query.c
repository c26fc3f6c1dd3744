#include "xpath/query.h"

#include "base/name.h"
#include "xpath/simplify.h"

static bool is_location(const Expr *expr) {
    return expr->kind == EXPR_PATH && !expr->operands;
}

static bool is_self(const Expr *expr) {
    const Step *step = expr->steps;
    while (step && step_is_dot(step))
        step = step->next;
    return is_location(expr) && !step;
}

const Step *branch_element(const Expr *branch) {
    const Step *element = NULL;
    for (const Step *step = branch->steps; step; step = step->next)
        if (step->axis != AXIS_ATTRIBUTE && !step_is_dot(step))
            element = step;
    return element;
}

static bool check_branch(const Expr *branch, Setting text, Error *error) {
    const Step *last = branch->steps;
    while (last && last->next)
        last = last->next;
    if (last && (last->test == TEST_OTHER || last->axis == AXIS_NAMESPACE))
        return FAIL_CONFIG(error, text.place,
                           "'%s' must select elements or attributes; leave out its last step",
                           text.text);
    if (is_location(branch) && !branch_element(branch))
        return FAIL_CONFIG(error, text.place,
                           "'%s' selects no element, because a path starts at the document; "
                           "// looks everywhere",
                           text.text);
    return true;
}

static const Expr *parse(Query *query, Setting text, Error *error) {
    Expr *expr = xpath_parse(&query->arena, text, query->namespaces, error);
    if (!xpath_simplify(&query->arena, expr)) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    query->variables |= xpath_variables(expr);
    return expr;
}

static void note_selected_kinds(Query *query, const Expr *branch) {
    const Step *last = NULL;
    for (const Step *step = branch->steps; step; step = step->next)
        last = step_is_dot(step) ? last : step;
    bool is_attribute = last && last->axis == AXIS_ATTRIBUTE;
    bool may_stay = !last || (last->test == TEST_NODE && !step_is_dot_dot(last));
    query->selects_attributes |= is_attribute || may_stay;
    query->selects_elements |= !is_attribute;
}

static bool add_target(Query *query, Setting text, Error *error) {
    const Expr *expr = parse(query, text, error);
    if (!expr)
        return false;
    if (expr->type != TYPE_NODES)
        return FAIL_CONFIG(error, text.place, "'%s' gives a value, not elements or attributes",
                           text.text);
    FOR_BRANCHES (branch, expr) {
        if (!check_branch(branch, text, error))
            return false;
        note_selected_kinds(query, branch);
        if (!is_location(branch) || !path_streams(branch->steps))
            query->scope = SCOPE_PENDING;
    }
    return VECTOR_ADD(query->targets, (Target){text, expr}) || FAIL_MEMORY(error);
}

static PartKind kind_of(const Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return PART_VARIABLE;
    bool below = true;
    FOR_BRANCHES (branch, expr)
        below &= is_location(branch) && !branch->absolute && path_streams(branch->steps);
    if (below)
        return is_self(expr) ? PART_OWN : PART_BELOW;
    return PART_PLANNED;
}

static bool stays_below(const Expr *expr) {
    if (expr->absolute || expr->kind == EXPR_CALL)
        return false;
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!stays_below(operand))
            return false;
    for (const Step *step = expr->steps; step; step = step->next)
        if (!axis_stays_below(step->axis) || step->axis == AXIS_NAMESPACE)
            return false;
    return true;
}

static bool has_number(const Expr *predicates) {
    for (const Expr *predicate = predicates; predicate; predicate = predicate->next)
        if (predicate->kind == EXPR_NUMBER)
            return true;
    return false;
}

/* A part that selects one node at most is known at that node, so its target need not be held. */
static bool selects_one_at_most(const Expr *expr) {
    for (const Step *step = expr->steps; step; step = step->next) {
        bool named_attribute = step->axis == AXIS_ATTRIBUTE && step->test == TEST_NAME;
        if (!has_number(step->predicates) && !named_attribute && step->axis != AXIS_SELF &&
            step->axis != AXIS_PARENT)
            return false;
    }
    return is_location(expr) || has_number(expr->predicates);
}

static NodeChoice choose_nodes(const Expr *expr, bool all_nodes) {
    if (!all_nodes || expr->type != TYPE_NODES || selects_one_at_most(expr))
        return NODES_FIRST;
    return stays_below(expr) ? NODES_ALL : NODES_FIRST_AND_OTHER;
}

static bool any_mentions(const Expr *list, Slice word) {
    for (const Expr *expr = list; expr; expr = expr->next) {
        if ((expr->kind == EXPR_LITERAL && slice_equal(expr->text, word)) ||
            any_mentions(expr->operands, word) || any_mentions(expr->predicates, word))
            return true;
        for (const Step *step = expr->steps; step; step = step->next)
            if ((step->axis != AXIS_ATTRIBUTE && slice_equal(name_local(step->name), word)) ||
                any_mentions(step->predicates, word))
                return true;
    }
    return false;
}

bool query_parts_mention(const Query *query, Slice word) {
    FOR_EACH (part, query->parts)
        if (any_mentions(part->expr, word))
            return true;
    return false;
}

static bool add_part(Query *query, Setting text, bool all_nodes, Error *error) {
    const Expr *expr = parse(query, text, error);
    if (!expr)
        return false;
    Part part = {.kind = kind_of(expr),
                 .nodes = choose_nodes(expr, all_nodes),
                 .variable = variable_named(expr->text),
                 .expr = expr};
    query->has_own_part |= part.kind == PART_OWN;
    query->only_own_parts &= part.kind == PART_OWN;
    if (part.kind == PART_PLANNED)
        query->scope = SCOPE_PENDING;
    return VECTOR_ADD(query->parts, part) || FAIL_MEMORY(error);
}

static bool compile_branches(Query *query, const Expr *expr, Path model, Paths *paths) {
    FOR_BRANCHES (branch, expr)
        if (!path_compile(&query->arena, branch->steps, model, paths))
            return false;
    return true;
}

static bool compile_paths(Query *query) {
    for (size_t i = 0; i < query->targets.count; i++)
        if (!compile_branches(query, query->targets.items[i].expr,
                              (Path){.role = PATH_TARGET, .index = i}, &query->paths))
            return false;
    for (size_t i = 0; i < query->parts.count; i++)
        if (query->parts.items[i].kind == PART_BELOW &&
            !compile_branches(query, query->parts.items[i].expr,
                              (Path){.role = PATH_PART, .index = i}, &query->part_paths))
            return false;
    return true;
}

static PlannedPart planned_part(const Part *part) {
    static const Need needs[] = {[NODES_FIRST] = NEED_FIRST,
                                 [NODES_ALL] = NEED_ALL,
                                 [NODES_FIRST_AND_OTHER] = NEED_FIRST_AND_OTHER};
    bool is_given = part->kind == PART_OWN || part->kind == PART_VARIABLE;
    return (PlannedPart){is_given ? NULL : part->expr, needs[part->nodes]};
}

static bool compile_plan(Query *query, const QuerySpec *spec) {
    const Expr **targets = arena_take(&query->arena, query->targets.count * sizeof(const Expr *));
    PlannedPart *parts = arena_take(&query->arena, (query->parts.count + 1) * sizeof *parts);
    if (!targets || !parts)
        return false;
    for (size_t i = 0; i < query->targets.count; i++)
        targets[i] = query->targets.items[i].expr;
    for (size_t i = 0; i < query->parts.count; i++)
        parts[i] = planned_part(&query->parts.items[i]);
    PlanSpec plan_spec = {.targets = targets,
                          .target_count = query->targets.count,
                          .parts = parts,
                          .part_count = query->parts.count,
                          .reads_own_text = query->has_own_part,
                          .reads_names = query->selects_attributes,
                          .reads_content = spec->needs_nodes,
                          .keeps_all = spec->whole_tree};
    if (!plan_compile(&query->plan, &plan_spec, &query->arena))
        return false;
    query->scope = query->plan.needs_document ? SCOPE_DOCUMENT : SCOPE_PENDING;
    query->reads_ancestors |= query->plan.reads_uris || query->plan.reads_namespaces;
    return true;
}

bool query_compile(Query *query, const QuerySpec *spec, Error *error) {
    *query = (Query){.namespaces = spec->namespaces, .only_own_parts = true};
    FOR_EACH (text, *spec->targets)
        if (!add_target(query, *text, error))
            return false;
    FOR_EACH (text, *spec->parts)
        if (!add_part(query, *text, spec->all_nodes, error))
            return false;
    query->reads_ancestors = spec->namespaces->count > 0;
    bool needs_plan = query->scope != SCOPE_TAG || spec->needs_nodes || spec->whole_tree;
    return (needs_plan ? compile_plan(query, spec) : compile_paths(query)) || FAIL_MEMORY(error);
}

void query_add_bindings(const Query *query, const TagContext *tag_context, Buffer *out) {
    scope_add_bindings(out, tag_context->open_elements,
                       tag_context->depth - query->prefixes_outside, &query->prefixes);
}

static bool reads_content(const Query *query) {
    FOR_EACH (path, query->part_paths)
        if ((*path)->first || !(*path)->attribute)
            return true;
    return query->needs_end || (query->has_own_part && query->selects_elements);
}

static void describe_awaited(const Plan *plan, Buffer *out) {
    buffer_add_text(out, "from a target until it is decided, at most to the end of ");
    if (plan->awaited == 0)
        buffer_add_text(out, "the document");
    else if (step_tests_node_type(plan->projection.patterns.items[plan->awaited].test))
        buffer_add_text(out, "an element around it");
    else
        projection_describe(&plan->projection, plan->awaited, out);
}

/* Whether a path such as a // and a * takes the root, whatever that is called. */
static bool may_take_any_root(const Query *query) {
    FOR_EACH (target, query->targets)
        FOR_BRANCHES (branch, target->expr) {
            const Step *step =
                branch->kind == EXPR_PATH && !branch->operands ? branch->steps : NULL;
            while (step && (step_is_dot(step) || step_is_double_slash(step)))
                step = step->next;
            if (step && step->test == TEST_ANY && step == branch_element(branch))
                return true;
        }
    return false;
}

void query_describe_held(const Query *query, Buffer *out) {
    const Plan *plan = &query->plan;
    if (query->scope == SCOPE_DOCUMENT) {
        buffer_add_text(out, "the document");
    } else if (query->scope == SCOPE_TAG) {
        buffer_add_text(out, reads_content(query) ? "one target" : "one start tag");
    } else {
        if (plan->awaited == SIZE_MAX)
            buffer_add_text(out, "one target, with what it is tested on");
        else
            describe_awaited(plan, out);
        if (plan->retained != SIZE_MAX) {
            buffer_add_text(out, "; and each earlier ");
            projection_describe(&plan->projection, plan->retained, out);
            buffer_add_text(out, " that may matter again");
        }
    }
    bool holds_target =
        query->scope == SCOPE_TAG ? reads_content(query) : plan->awaited == SIZE_MAX;
    if (query->scope != SCOPE_DOCUMENT && holds_target && may_take_any_root(query))
        buffer_add_text(out, "; the root may be one, and is the whole document");
}

void query_free(Query *query) {
    free(query->targets.items);
    free(query->parts.items);
    free(query->paths.items);
    free(query->part_paths.items);
    plan_free(&query->plan);
    free(query->prefixes.items);
    arena_free(&query->arena);
}
