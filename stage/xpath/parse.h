/* XPath 1.0 as a syntax tree. It is parsed here, and not only by libxml2, to learn what streams,
 * what an expression looks at, and how to make libxml2 match names as they are written. */
#pragma once

#include "base/buffer.h"
#include "config/config.h"

typedef enum {
    AXIS_CHILD,
    AXIS_ATTRIBUTE,
    AXIS_SELF,
    AXIS_PARENT,
    AXIS_DESCENDANT,
    AXIS_DESCENDANT_OR_SELF,
    AXIS_ANCESTOR,
    AXIS_ANCESTOR_OR_SELF,
    AXIS_FOLLOWING_SIBLING,
    AXIS_PRECEDING_SIBLING,
    AXIS_FOLLOWING,
    AXIS_PRECEDING,
    AXIS_NAMESPACE,
    AXIS_COUNT
} Axis;

extern const char *const axis_names[AXIS_COUNT];

typedef enum {
    TEST_NAME,   /* a or p:a */
    TEST_PREFIX, /* p:* */
    TEST_ANY,    /* * */
    TEST_NODE,   /* node() */
    TEST_OTHER   /* text(), comment(), processing-instruction() */
} Test;

typedef struct Step {
    Axis axis;
    Test test;
    Slice name;      /* the test, as written */
    const char *uri; /* what its prefix is bound to; NULL if it matches as written */
    struct Expr *predicates;
    struct Step *next;
} Step;

/* The kinds up to EXPR_UNION are chains of two or more operands, the loosest binding first. */
typedef enum {
    EXPR_OR,
    EXPR_AND,
    EXPR_EQUALITY,
    EXPR_RELATION,
    EXPR_SUM,
    EXPR_PRODUCT,
    EXPR_UNION,
    EXPR_NEGATION,
    EXPR_LITERAL,
    EXPR_NUMBER,
    EXPR_VARIABLE,
    EXPR_CALL,
    EXPR_PATH
} ExprKind;

typedef enum { TYPE_NODES, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_STRING } ExprType;

/* The variables, whose values are strings that belong to the document. */
typedef enum { VARIABLE_URL, VARIABLE_PATH, VARIABLE_COUNT } Variable;

extern const char *const variable_names[VARIABLE_COUNT];

/* VARIABLE_COUNT if no variable has this name, which is without its $. */
Variable variable_named(Slice name);

typedef struct Expr {
    ExprKind kind;
    ExprType type;
    Slice text;            /* a literal without its quotes, a number, or a name without a $ */
    const char *joiner;    /* the operator before it in a chain; NULL for the first */
    struct Expr *operands; /* or arguments; or the expression that a path starts from */
    struct Expr *next;     /* operand, argument or predicate */

    bool absolute;           /* this and the next two are for paths */
    struct Expr *predicates; /* on the expression that the path starts from */
    Step *steps;
} Expr;

/* Parses `text`, which must outlive the result, and checks functions and types. NULL on failure. */
Expr *xpath_parse(Arena *arena, Setting text, const Pairs *namespaces, Error *error);

/* libxml2 spells large and small numbers with an exponent, which XPath forbids. So wherever a
 * number becomes text, printed XPath calls this function, which match/subtree/evaluate.c
 * defines. */
#define NUMBER_TEXT_FUNCTION "number-text"

/* These append XPath for libxml2, which must be told the same namespaces. */
void xpath_print(Buffer *out, const Expr *expr);
/* Like xpath_print, but a number comes out as text, through NUMBER_TEXT_FUNCTION. */
void xpath_print_value(Buffer *out, const Expr *expr);
/* An expression that joins the texts of the nodes that `expr` turns into strings or numbers. */
void xpath_print_inputs(Buffer *out, const Expr *expr);
void xpath_print_predicates(Buffer *out, const Expr *predicates);
void xpath_print_steps(Buffer *out, const Step *steps); /* each with a / in front */

/* Whether the step is what `.` stands for, or what `//` does. */
static inline bool step_is_dot(const Step *step) {
    return step->axis == AXIS_SELF && step->test == TEST_NODE && !step->predicates;
}

static inline bool step_is_double_slash(const Step *step) {
    return step->axis == AXIS_DESCENDANT_OR_SELF && step->test == TEST_NODE && !step->predicates;
}

static inline bool step_tests_name(const Step *step) {
    return step->test == TEST_NAME || step->test == TEST_PREFIX;
}

static inline bool step_tests_node_type(const Step *step) {
    return step->test == TEST_NODE || step->test == TEST_OTHER;
}

static inline bool expr_is_logical(const Expr *expr) {
    return expr->kind == EXPR_OR || expr->kind == EXPR_AND;
}

/* Whether `expr` calls one of the functions whose names follow. */
#define EXPR_CALLS(expr, ...) expr_calls(expr, (const char *[]){__VA_ARGS__, NULL})
bool expr_calls(const Expr *expr, const char *const *names);

/* Whether any of the predicates depends on a node's position. */
bool predicates_use_position(const Expr *predicates);

/* Whether `expr` may have text, comments or processing instructions in a set of nodes. */
bool xpath_sees_leaves(const Expr *expr);

/* A bit for each Variable that `list`, or an expression after it, uses. */
unsigned xpath_variables(const Expr *list);

/* False only if no node can pass both steps' tests. A NULL step passes any node. */
bool steps_may_coincide(const Step *a, const Step *b);

/* Loops over the alternatives that `|` joins in `expr`, which may be just itself. */
#define FOR_BRANCHES(branch, expr)                                                                 \
    for (const Expr *branch = (expr)->kind == EXPR_UNION ? (expr)->operands : (expr); branch;      \
         branch = branch == (expr) ? NULL : branch->next)
