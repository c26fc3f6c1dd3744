#include "xpath/dependencies.h"

#include "base/name.h"
#include "document/html/element_names.h"

typedef struct {
    const Query *writer;
    Step written; /* the attribute, as a test */
} AttributeWrite;

static bool may_find(const Query *query, const Step *element) {
    FOR_EACH (target, query->targets)
        FOR_BRANCHES (branch, target->expr)
            if (steps_may_coincide(branch_element(branch), element))
                return true;
    return false;
}

/* `context` is the step that reached the node where `list` starts; NULL if that is unknown. */
static bool any_reads(const AttributeWrite *write, const Expr *list, const Step *context);

static bool steps_read(const AttributeWrite *write, const Step *steps, const Step *context) {
    for (const Step *step = steps; step; step = step->next) {
        if (step->axis == AXIS_ATTRIBUTE && steps_may_coincide(step, &write->written) &&
            may_find(write->writer, context))
            return true;
        if (!step_is_dot(step))
            context = step;
        if (any_reads(write, step->predicates, context))
            return true;
    }
    return false;
}

static bool any_reads(const AttributeWrite *write, const Expr *list, const Step *context) {
    for (const Expr *expr = list; expr; expr = expr->next) {
        /* lang() reads xml:lang, and id() reads xml:id. */
        Slice written = write->written.name;
        bool implied = expr->kind == EXPR_CALL && slice_is(name_prefix(written), "xml") &&
                       slice_equal(expr->text, name_local(written));
        if (implied || any_reads(write, expr->operands, context) ||
            any_reads(write, expr->predicates, NULL) ||
            steps_read(write, expr->steps, expr->operands || expr->absolute ? NULL : context))
            return true;
    }
    return false;
}

bool query_reads(const Query *reader, const Query *writer, Slice name) {
    AttributeWrite write = {writer, {.axis = AXIS_ATTRIBUTE, .test = TEST_NAME, .name = name}};
    FOR_EACH (target, reader->targets) {
        if (any_reads(&write, target->expr, NULL))
            return true;
        FOR_BRANCHES (branch, target->expr)
            FOR_EACH (part, reader->parts)
                if (any_reads(&write, part->expr, branch_element(branch)))
                    return true;
    }
    return false;
}

bool query_reads_in_html(const Query *reader, const Query *writer, Slice name) {
    char lower[256];
    if (name.size > sizeof lower)
        return true;
    for (size_t i = 0; i < name.size; i++)
        lower[i] = html_lower(name.data[i]);
    return query_reads(reader, writer, (Slice){lower, name.size});
}

bool queries_may_meet(const Query *a, const Query *b) {
    FOR_EACH (target, a->targets)
        FOR_BRANCHES (branch, target->expr)
            if (may_find(b, branch_element(branch)))
                return true;
    return false;
}
