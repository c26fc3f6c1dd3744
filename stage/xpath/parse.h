/* XPath 1.0 as a syntax tree, with XPath 2.0's `*:name` added. */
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

static inline bool axis_ascends(Axis axis) {
    return axis == AXIS_PARENT || axis == AXIS_ANCESTOR || axis == AXIS_ANCESTOR_OR_SELF;
}

static inline bool axis_is_reverse(Axis axis) {
    return axis_ascends(axis) || axis == AXIS_PRECEDING_SIBLING || axis == AXIS_PRECEDING;
}

static inline bool axis_is_among_siblings(Axis axis) {
    return axis == AXIS_FOLLOWING_SIBLING || axis == AXIS_PRECEDING_SIBLING;
}

static inline bool axis_goes_sideways(Axis axis) {
    return axis_is_among_siblings(axis) || axis == AXIS_FOLLOWING || axis == AXIS_PRECEDING;
}

static inline bool axis_descends(Axis axis) {
    return axis == AXIS_DESCENDANT || axis == AXIS_DESCENDANT_OR_SELF;
}

static inline bool axis_stays_below(Axis axis) {
    return axis_descends(axis) || axis == AXIS_CHILD || axis == AXIS_SELF ||
           axis == AXIS_ATTRIBUTE || axis == AXIS_NAMESPACE;
}

typedef enum {
    TEST_NAME,   /* a or p:a */
    TEST_PREFIX, /* p:* */
    TEST_LOCAL,  /* *:a */
    TEST_ANY,    /* * */
    TEST_NODE,   /* node() */
    TEST_OTHER   /* text(), comment(), processing-instruction() */
} Test;

typedef enum {
    NODE_DOCUMENT,
    NODE_ELEMENT,
    NODE_TEXT,
    NODE_COMMENT,
    NODE_INSTRUCTION,
    NODE_ATTRIBUTE,
    NODE_NAMESPACE,
    NODE_SUMMARY /* not XPath's: see match/tree/tree.h */
} NodeKind;

typedef struct Step {
    Axis axis;
    Test test;
    Slice name;      /* the test, as written */
    const char *uri; /* what its prefix is bound to; NULL if it matches as written */
    Slice local;     /* the name without its prefix; or an instruction's target, or NULL data */
    NodeKind kind;   /* for TEST_OTHER */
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

typedef enum {
    FUNCTION_NONE,
    FUNCTION_LAST,
    FUNCTION_POSITION,
    FUNCTION_COUNT,
    FUNCTION_ID,
    FUNCTION_LOCAL_NAME,
    FUNCTION_NAMESPACE_URI,
    FUNCTION_NAME,
    FUNCTION_STRING,
    FUNCTION_CONCAT,
    FUNCTION_STARTS_WITH,
    FUNCTION_CONTAINS,
    FUNCTION_SUBSTRING_BEFORE,
    FUNCTION_SUBSTRING_AFTER,
    FUNCTION_SUBSTRING,
    FUNCTION_STRING_LENGTH,
    FUNCTION_NORMALIZE_SPACE,
    FUNCTION_TRANSLATE,
    FUNCTION_BOOLEAN,
    FUNCTION_NOT,
    FUNCTION_TRUE,
    FUNCTION_FALSE,
    FUNCTION_LANG,
    FUNCTION_NUMBER,
    FUNCTION_SUM,
    FUNCTION_FLOOR,
    FUNCTION_CEILING,
    FUNCTION_ROUND
} Function;

/* The variables, whose values are strings that belong to the document. */
typedef enum { VARIABLE_URL, VARIABLE_PATH, VARIABLE_COUNT } Variable;

extern const char *const variable_names[VARIABLE_COUNT];

/* VARIABLE_COUNT if no variable has this name, which is without its $. */
Variable variable_named(Slice name);

typedef struct Expr {
    ExprKind kind;
    ExprType type;
    Function function;     /* FUNCTION_NONE unless it is a call */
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

/* Whether the step is what `.` stands for, or what `//` does. */
static inline bool step_is_dot(const Step *step) {
    return step->axis == AXIS_SELF && step->test == TEST_NODE && !step->predicates;
}

static inline bool step_is_double_slash(const Step *step) {
    return step->axis == AXIS_DESCENDANT_OR_SELF && step->test == TEST_NODE && !step->predicates;
}

static inline bool step_tests_node_type(const Step *step) {
    return step->test == TEST_NODE || step->test == TEST_OTHER;
}

static inline bool expr_is_logical(const Expr *expr) {
    return expr->kind == EXPR_OR || expr->kind == EXPR_AND;
}

static inline bool step_is_dot_dot(const Step *step) {
    return step->axis == AXIS_PARENT && step->test == TEST_NODE && !step->predicates;
}

/* Whether `expr` calls the function, other than in a predicate of its own. */
bool expr_calls(const Expr *expr, Function function);

/* Whether the predicate depends on a node's position. */
bool predicate_uses_position(const Expr *predicate);

/* How many of the predicates do. */
size_t predicates_using_position(const Expr *predicates);

/* A bit for each Variable that `list`, or an expression after it, uses. */
unsigned xpath_variables(const Expr *list);

/* False only if no node can pass both steps' tests. A NULL step passes any node. */
bool steps_may_coincide(const Step *a, const Step *b);

/* Loops over the alternatives that `|` joins in `expr`, which may be just itself. */
#define FOR_BRANCHES(branch, expr)                                                                 \
    for (const Expr *branch = (expr)->kind == EXPR_UNION ? (expr)->operands : (expr); branch;      \
         branch = branch == (expr) ? NULL : branch->next)
