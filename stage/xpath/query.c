#include "xpath/query.h"

#include "base/name.h"
#include "xpath/split.h"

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

static bool add_target(Query *query, Setting text, Error *error) {
    const Expr *expr = xpath_parse(&query->arena, text, query->namespaces, error);
    if (!expr)
        return false;
    if (expr->type != TYPE_NODES)
        return FAIL_CONFIG(error, text.place, "'%s' gives a value, not elements or attributes",
                           text.text);
    FOR_BRANCHES (branch, expr) {
        if (!check_branch(branch, text, error))
            return false;
        if (!is_location(branch) || !path_streams(branch->steps, NULL))
            query->scope = SCOPE_ELEMENT;
    }
    query->sees_leaves |= xpath_sees_leaves(expr);
    query->variables |= xpath_variables(expr);
    return VECTOR_ADD(query->targets, (Target){text, expr}) || FAIL_MEMORY(error);
}

static PartKind kind_of(const Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return PART_VARIABLE;
    bool below = true;
    FOR_BRANCHES (branch, expr)
        below &= is_location(branch) && !branch->absolute && path_streams(branch->steps, NULL);
    if (below)
        return is_self(expr) ? PART_OWN : PART_BELOW;
    return is_location(expr) && !expr->absolute && path_climbs(expr->steps) ? PART_ABOVE
                                                                            : PART_TREE;
}

static bool stays_below(const Expr *expr) {
    if (expr->absolute || expr->kind == EXPR_CALL)
        return false;
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (!stays_below(operand))
            return false;
    for (const Step *step = expr->steps; step; step = step->next)
        if (step->axis != AXIS_CHILD && step->axis != AXIS_ATTRIBUTE && step->axis != AXIS_SELF &&
            step->axis != AXIS_DESCENDANT && step->axis != AXIS_DESCENDANT_OR_SELF)
            return false;
    return true;
}

/* A part that selects one node at most is known at that node, so its target need not be held. */
static bool selects_one_at_most(const Expr *expr) {
    for (const Step *step = expr->steps; step; step = step->next) {
        bool numbered = false;
        for (const Expr *predicate = step->predicates; predicate; predicate = predicate->next)
            numbered |= predicate->kind == EXPR_NUMBER;
        bool named_attribute = step->axis == AXIS_ATTRIBUTE && step->test == TEST_NAME;
        if (!numbered && !named_attribute && !step_is_dot(step))
            return false;
    }
    return is_location(expr);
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

static const char *move_to_arena(Query *query, Buffer *text) {
    const char *copy = text->failed ? NULL : arena_copy(&query->arena, buffer_slice(text));
    buffer_free(text);
    return copy;
}

static bool add_part(Query *query, Setting text, bool all_nodes, Error *error) {
    const Expr *expr = xpath_parse(&query->arena, text, query->namespaces, error);
    if (!expr)
        return false;
    Buffer printed = {0}, inputs = {0};
    xpath_print_value(&printed, expr);
    xpath_print_inputs(&inputs, expr);
    Part part = {.kind = kind_of(expr),
                 .nodes = choose_nodes(expr, all_nodes),
                 .variable = variable_named(expr->text),
                 .expr = expr,
                 .xpath = move_to_arena(query, &printed),
                 .inputs_xpath = move_to_arena(query, &inputs)};
    query->sees_leaves |= xpath_sees_leaves(expr);
    query->variables |= xpath_variables(expr);
    query->has_own_part |= part.kind == PART_OWN;
    query->only_own_parts &= part.kind == PART_OWN;
    query->reads_ancestors |= part.kind == PART_ABOVE;
    if (part.kind == PART_TREE)
        query->scope = SCOPE_ELEMENT;
    return (part.xpath && part.inputs_xpath && VECTOR_ADD(query->parts, part)) ||
           FAIL_MEMORY(error);
}

static bool compile_branches(Query *query, const Expr *expr, Path model, Paths *paths) {
    FOR_BRANCHES (branch, expr)
        if (!path_compile(&query->arena, branch->steps, NULL, model, paths))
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

static void describe_split(Buffer *out, const SplitPoint *split) {
    buffer_add_text(out, out->size ? " | " : "");
    for (const Step *step = split->steps; step != split->step->next; step = step->next)
        if (!step_is_dot(step))
            buffer_format(out, "%s%.*s", step->axis == AXIS_DESCENDANT ? "//" : "/",
                          step_is_double_slash(step) ? 0 : (int)step->name.size, step->name.data);
}

static bool add_subtree_query(Query *query, size_t target, const Expr *branch,
                              const SplitPoint *split) {
    Buffer xpath = {0};
    if (split) {
        buffer_add_text(&xpath, "self::node()");
        xpath_print_predicates(&xpath, split->predicates);
        xpath_print_steps(&xpath, split->step->next);
        describe_split(&query->scope_text, split);
    } else {
        xpath_print(&xpath, branch);
    }
    Path model = {.role = PATH_SUBTREE, .index = query->subtree_queries.count};
    SubtreeQuery subtree_query = {target, move_to_arena(query, &xpath)};
    return subtree_query.xpath && VECTOR_ADD(query->subtree_queries, subtree_query) &&
           (!split || path_compile(&query->arena, split->steps, split->step, model, &query->paths));
}

/* Starts again, with SCOPE_DOCUMENT, at a branch for which no element's tree is enough. */
static bool add_subtree_queries(Query *query, const Expr *const *parts) {
    for (size_t i = 0; i < query->targets.count; i++)
        FOR_BRANCHES (branch, query->targets.items[i].expr) {
            SplitPoint split;
            bool whole = query->scope == SCOPE_DOCUMENT;
            if (!whole && !split_find(branch, parts, query->parts.count, &split)) {
                query->scope = SCOPE_DOCUMENT;
                query->subtree_queries.count = query->paths.count = 0;
                return add_subtree_queries(query, parts);
            }
            if (!add_subtree_query(query, i, branch, whole ? NULL : &split))
                return false;
        }
    return !query->scope_text.failed;
}

static bool compile_subtrees(Query *query) {
    const Expr **parts = arena_take(&query->arena, query->parts.count * sizeof(const Expr *));
    for (size_t i = 0; parts && i < query->parts.count; i++)
        parts[i] = query->parts.items[i].expr;
    return parts && add_subtree_queries(query, parts);
}

bool query_compile(Query *query, const QuerySpec *spec, Error *error) {
    *query = (Query){.namespaces = spec->namespaces, .only_own_parts = true};
    FOR_EACH (text, *spec->targets)
        if (!add_target(query, *text, error))
            return false;
    FOR_EACH (text, *spec->parts)
        if (!add_part(query, *text, spec->all_nodes, error))
            return false;
    if (spec->needs_nodes)
        query->scope = SCOPE_ELEMENT;
    if (spec->whole_tree)
        query->scope = SCOPE_DOCUMENT;
    query->reads_ancestors |= query->scope != SCOPE_STREAM || spec->namespaces->count;
    return (query->scope == SCOPE_STREAM ? compile_paths(query) : compile_subtrees(query)) ||
           FAIL_MEMORY(error);
}

void query_free(Query *query) {
    free(query->targets.items);
    free(query->parts.items);
    free(query->paths.items);
    free(query->part_paths.items);
    free(query->subtree_queries.items);
    free(query->prefixes.items);
    buffer_free(&query->scope_text);
    arena_free(&query->arena);
}
