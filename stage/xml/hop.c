#include "xml/hop.h"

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
