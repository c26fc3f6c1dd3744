/* Prints a parsed XPath for libxml2 to evaluate. The functions are declared in parse.h. */
#include "xpath/parse.h"

#include "base/name.h"
#include "base/text.h"

/* libxml2 matches names by namespace only, so a name that must match as written is printed as a
 * predicate. So is a name that is not ASCII: libxml2's XPath allows fewer characters than XML now
 * does. */
static void print_test(Buffer *out, const Step *step) {
    Slice prefix = name_prefix(step->name), local = name_local(step->name);
    bool in_no_namespace =
        prefix.size == 0 && (step->axis == AXIS_ATTRIBUTE || step->axis == AXIS_NAMESPACE);
    if (!step_tests_name(step) || ((step->uri || in_no_namespace) && text_is_ascii(local))) {
        buffer_add(out, step->name);
    } else if (step->uri) {
        buffer_format(out, "%.*s:*[local-name()='%.*s']", (int)prefix.size, prefix.data,
                      (int)local.size, local.data);
    } else if (step->test == TEST_NAME) {
        buffer_format(out, "*[name()='%.*s']", (int)step->name.size, step->name.data);
    } else {
        buffer_format(out, "*[starts-with(name(),'%.*s:')]", (int)prefix.size, prefix.data);
    }
}

void xpath_print_predicates(Buffer *out, const Expr *predicates) {
    for (const Expr *predicate = predicates; predicate; predicate = predicate->next) {
        buffer_add_byte(out, '[');
        xpath_print(out, predicate);
        buffer_add_byte(out, ']');
    }
}

void xpath_print_steps(Buffer *out, const Step *steps) {
    for (const Step *step = steps; step; step = step->next) {
        /* libxml2 is much faster on the descendant axis, but finds it only for a bare name. */
        bool descends = step_is_double_slash(step) && step->next &&
                        step->next->axis == AXIS_CHILD &&
                        !predicates_use_position(step->next->predicates);
        step = descends ? step->next : step;
        buffer_format(out, "/%s::", axis_names[descends ? AXIS_DESCENDANT : step->axis]);
        print_test(out, step);
        xpath_print_predicates(out, step->predicates);
    }
}

/* Whether the call converts this one of its arguments to a string. */
static bool takes_as_text(const Expr *call, const Expr *argument) {
    if (EXPR_CALLS(call, "substring"))
        return argument == call->operands;
    return EXPR_CALLS(call, "string", "concat", "starts-with", "contains", "string-length",
                      "substring-before", "substring-after", "normalize-space", "translate", "lang",
                      "id");
}

void xpath_print_value(Buffer *out, const Expr *expr) {
    bool is_number = expr->type == TYPE_NUMBER;
    buffer_add_text(out, is_number ? NUMBER_TEXT_FUNCTION "(" : "");
    xpath_print(out, expr);
    buffer_add_text(out, is_number ? ")" : "");
}

static void print_inputs(Buffer *out, const Expr *expr) {
    if (expr->type == TYPE_NODES) {
        buffer_add_byte(out, ',');
        xpath_print(out, expr);
        return;
    }
    bool is_call = expr->kind == EXPR_CALL;
    if (is_call && (slice_is(expr->text, "count") || slice_find(expr->text, SLICE("name"))))
        return;
    if (is_call && !expr->operands && expr->type != TYPE_BOOLEAN)
        buffer_add_text(out, ",.");
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        print_inputs(out, operand);
}

void xpath_print_inputs(Buffer *out, const Expr *expr) {
    buffer_add_text(out, "concat('',''");
    print_inputs(out, expr);
    buffer_add_byte(out, ')');
}

static void print_operands(Buffer *out, const Expr *expr) {
    buffer_add_byte(out, '(');
    for (const Expr *operand = expr->operands; operand; operand = operand->next) {
        if (operand != expr->operands)
            buffer_format(out, " %s ", operand->joiner ? operand->joiner : ",");
        (takes_as_text(expr, operand) ? xpath_print_value : xpath_print)(out, operand);
    }
    buffer_add_byte(out, ')');
}

static void print_path(Buffer *out, const Expr *path) {
    if (path->operands)
        print_operands(out, path);
    else if (!path->absolute)
        buffer_add_byte(out, '.');
    else if (!path->steps)
        buffer_add_text(out, "(/)");
    xpath_print_predicates(out, path->predicates);
    xpath_print_steps(out, path->steps);
}

static void print_literal(Buffer *out, Slice text) {
    char quote = slice_find(text, SLICE("'")) ? '"' : '\'';
    buffer_add_byte(out, quote);
    buffer_add(out, text);
    buffer_add_byte(out, quote);
}

void xpath_print(Buffer *out, const Expr *expr) {
    if (expr->kind == EXPR_PATH) {
        print_path(out, expr);
    } else if (expr->kind == EXPR_LITERAL) {
        print_literal(out, expr->text);
    } else if (expr->kind == EXPR_VARIABLE) {
        buffer_format(out, "$%.*s", SHOWN(expr->text));
    } else {
        buffer_add(out, expr->kind == EXPR_NEGATION ? SLICE("-") : expr->text);
        if (expr->kind != EXPR_NUMBER)
            print_operands(out, expr);
    }
}
