/* A Plan is a query's XPath, compiled to be evaluated on a tree that is still growing, and from
 * which the nodes behind the earliest undecided target are pruned. It says which nodes that tree
 * must store, and what it must retain of those that it prunes. */
#pragma once

#include "xpath/projection.h"

/* What is wanted of a set of nodes. For all but NEED_ALL, a summary of the set is enough. */
typedef enum {
    NEED_ANY,
    NEED_FIRST,
    NEED_FIRST_AND_OTHER, /* also a later node whose text differs */
    NEED_COUNT,
    NEED_ALL
} Need;

/* What a step may still need of a node that lies before the earliest undecided target. */
typedef enum {
    RETAIN_NOTHING,
    RETAIN_SUMMARY, /* a summary of what the path reaches through the node */
    RETAIN_REACHED, /* the node, if the path reaches anything through it */
    RETAIN_NEAREST, /* the node, if it is among the last `limit` siblings that pass */
    RETAIN_TESTED   /* the node, if it passes the node test */
} Retention;

typedef struct PlanStep {
    size_t index; /* in the Plan's `steps` */
    Axis axis;    /* descendant also for a child step after a // */
    const Step *test;
    uint64_t bits; /* each node that the step can reach has one of these */

    /* The predicates before `end` are decided one node at a time. In a listed step, the rest count
     * positions in the list of the nodes that have passed. A child's position needs no list: it is
     * a count of its siblings. */
    const struct PlanTerm *predicates, *end;
    bool is_listed;
    size_t limit;                   /* the highest position that can pass, or SIZE_MAX */
    const struct PlanStep *counter; /* counts the siblings to which `limit` applies; or NULL */

    Need need;
    Retention retention;
    bool reads_text;    /* of the path's first node */
    bool stays_below;   /* no later step leaves the nodes that this one reaches */
    bool skips_written; /* it does not see the children that a lookup wrote into its targets */
    bool follows_tests; /* an earlier step of a Branch's head has predicates */
    struct PlanStep *previous, *next;
} PlanStep;

typedef enum {
    TERM_CONSTANT,
    TERM_VARIABLE,
    TERM_OR,
    TERM_AND,
    TERM_COMPARISON, /* of two operands */
    TERM_ARITHMETIC,
    TERM_NEGATION,
    TERM_CAST, /* of a boolean, a number or a string */
    TERM_CALL, /* with arguments of those types */
    TERM_POSITION,
    TERM_LAST,
    /* These take nodes. */
    TERM_EXISTS,
    TERM_COUNT,
    TERM_SUM,
    TERM_FIRST, /* `function` of the first node or, with no operand, of the context */
    /* These give nodes. */
    TERM_PATH,
    TERM_UNION,
    TERM_ID
} PlanTermKind;

typedef enum {
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_OR_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_OR_EQUAL,
    OPERATOR_PLUS,
    OPERATOR_MINUS,
    OPERATOR_TIMES,
    OPERATOR_DIV,
    OPERATOR_MOD
} Operator;

/* An expression in which every conversion is explicit. */
typedef struct PlanTerm {
    size_t index; /* below the Plan's `term_count` */
    PlanTermKind kind;
    ExprType type;
    struct PlanTerm *operands; /* or the nodes that a path starts from */
    struct PlanTerm *next;     /* operand or predicate */
    Operator joiner;           /* the operator before it, in a comparison or in arithmetic */
    Function function;
    Variable variable;
    Slice text;    /* of a constant */
    double number; /* of a constant; 1 or 0 for a boolean */
    bool compares_text, skips_written;
    bool notes_unknown; /* a key is made from its text, which may have an unknown entity */

    /* The value depends only on one node, the anchor. That is the first with one of `anchor_bits`,
     * going up from the ancestor `height` above the context. SIZE_MAX is for no node at all. */
    size_t height;
    uint64_t anchor_bits;
    bool is_cached; /* for the anchor */

    /* For a position among siblings: these count the earlier and the later ones. */
    const PlanStep *before, *after;

    /* For nodes. */
    Need need;
    bool is_summarised; /* the need is met without listing the nodes */
    bool absolute;
    const struct PlanTerm *predicates; /* on the nodes that the path starts from */
    size_t limit;                      /* the highest position that can pass those, or SIZE_MAX */
    const PlanStep *steps;
    /* The first step that does not go up, if it goes to all earlier or later nodes or siblings. */
    const PlanStep *sideways;
} PlanTerm;

/* One alternative of a target's path. Each element is matched against the head, from its last step
 * back. The tail goes on from an element that matches, and reaches nothing before that element. */
typedef struct {
    size_t target;
    const PlanStep *head; /* the last step; NULL if the tail starts at the document */
    const PlanTerm *tail; /* NULL if the head is all */
} Branch;

typedef struct {
    Projection projection;
    VECTOR(Branch) branches;
    VECTOR(const PlanTerm *) parts; /* NULL for a part that needs no evaluation */
    VECTOR(PlanStep *) steps;
    VECTOR(const PlanStep *) retaining; /* the steps that retain something */
    size_t term_count;
    uint64_t head_bits;

    bool needs_document; /* nothing can be decided or pruned before the document's end */
    bool reads_names, reads_uris, reads_namespaces, reads_ids;

    /* For people, as patterns, or SIZE_MAX: the outermost element around a target whose end the
     * target may wait for, and some nodes of which all that have gone by are retained. */
    size_t awaited, retained;
} Plan;

typedef struct {
    const Expr *expr; /* NULL for a part that needs no evaluation */
    Need need;        /* if it gives nodes */
} PlannedPart;

typedef struct {
    const Expr *const *targets;
    size_t target_count;
    const PlannedPart *parts;
    size_t part_count;
    bool reads_own_text; /* of each target */
    bool reads_names;    /* of the targets */
    bool reads_content;  /* all nodes inside each target */
    bool keeps_all;      /* store the whole document */
} PlanSpec;

/* False if memory ran out. Free `plan` either way. */
bool plan_compile(Plan *plan, const PlanSpec *spec, Arena *arena);
void plan_free(Plan *plan);
