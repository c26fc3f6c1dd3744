#include "xpath/dependencies.h"

#include "base/name.h"

typedef struct {
    const Query *writer;
    Step written; /* the attribute, as a test */
} Question;

static bool may_find(const Query *query, const Step *element) {
    FOR_EACH (target, query->targets)
        FOR_BRANCHES (branch, target->expr)
            if (steps_may_coincide(branch_element(branch), element))
                return true;
    return false;
}

/* `context` is the step that reached the node where `list` starts; NULL if that is unknown. */
static bool any_reads(const Question *question, const Expr *list, const Step *context);

static bool steps_read(const Question *question, const Step *steps, const Step *context) {
    for (const Step *step = steps; step; step = step->next) {
        if (step->axis == AXIS_ATTRIBUTE && steps_may_coincide(step, &question->written) &&
            may_find(question->writer, context))
            return true;
        if (!step_is_dot(step))
            context = step;
        if (any_reads(question, step->predicates, context))
            return true;
    }
    return false;
}

static bool any_reads(const Question *question, const Expr *list, const Step *context) {
    for (const Expr *expr = list; expr; expr = expr->next) {
        /* lang() reads xml:lang, and id() reads xml:id. */
        Slice written = question->written.name;
        bool implied = expr->kind == EXPR_CALL && slice_is(name_prefix(written), "xml") &&
                       slice_equal(expr->text, name_local(written));
        if (implied || any_reads(question, expr->operands, context) ||
            any_reads(question, expr->predicates, NULL) ||
            steps_read(question, expr->steps, expr->operands || expr->absolute ? NULL : context))
            return true;
    }
    return false;
}

bool query_reads(const Query *reader, const Query *writer, Slice name) {
    Question question = {writer, {.axis = AXIS_ATTRIBUTE, .test = TEST_NAME, .name = name}};
    FOR_EACH (target, reader->targets) {
        if (any_reads(&question, target->expr, NULL))
            return true;
        FOR_BRANCHES (branch, target->expr)
            FOR_EACH (part, reader->parts)
                if (any_reads(&question, part->expr, branch_element(branch)))
                    return true;
    }
    return false;
}

bool queries_may_meet(const Query *a, const Query *b) {
    FOR_EACH (target, a->targets)
        FOR_BRANCHES (branch, target->expr)
            if (may_find(b, branch_element(branch)))
                return true;
    return false;
}
