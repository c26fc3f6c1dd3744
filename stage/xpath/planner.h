/* What the files that compile a Plan share: planner.c has the targets and parts, plan_path.c the
 * paths, and plan_value.c the other expressions. */
#pragma once

#include "xpath/plan.h"

#include <setjmp.h>

typedef struct {
    Plan *plan;
    Arena *arena;
    PatternSet document;
    bool in_part;
    jmp_buf out_of_memory;
} Planner;

/* Where nodes may lie, seen from the element that is being tested as a target. */
typedef enum {
    REGION_AHEAD,    /* in that element or after it, where nothing is pruned */
    REGION_ANCESTOR, /* also around it */
    REGION_BEHIND    /* anywhere */
} Region;

/* What is known of some nodes before there is a document. */
typedef struct {
    PatternSet patterns;
    Region region;
} Reach;

/* What a predicate of a child step needs for position() and last(). */
typedef struct {
    const PlanStep *step;
    Reach reach;
    bool siblings_are_pruned;
    PlanStep *before, *after; /* each is made when it is first asked for */
} SiblingCounters;

/* The context of an expression. */
typedef struct {
    Reach reach;
    bool in_predicate;
    SiblingCounters *siblings; /* NULL if positions are those in a list */
} Context;

/* A comparison of nodes with a constant, which is planned as one more predicate on the nodes. */
typedef struct {
    const Expr *constant;
    Operator joiner;
    bool is_first; /* the constant is the left operand */
} Filter;

/* How the nodes of an expression are used. */
typedef struct {
    Need need;
    bool reads_text;
    const Filter *filter; /* or NULL */
} NodeUse;

/* Jumps to `out_of_memory` unless `ok`. */
static inline void planner_require(Planner *planner, bool ok) {
    if (!ok)
        longjmp(planner->out_of_memory, 1);
}

/* ---- plan_value.c ---- */

PlanTerm *plan_term(Planner *planner, PlanTermKind kind, ExprType type);

/* `expr`, converted to a type other than TYPE_NODES. */
PlanTerm *plan_value(Planner *planner, const Expr *expr, ExprType type, const Context *context);
PlanTerm *plan_predicate(Planner *planner, const Expr *expr, const Context *context);
PlanTerm *plan_filter(Planner *planner, const Filter *filter, const Context *context);

/* Sets the term's `height`, `anchor_bits` and `is_cached` from its operands. */
PlanTerm *plan_finish_term(PlanTerm *term);

/* ---- plan_path.c ---- */

/* Sets `*reach` to what is known of the nodes, unless `reach` is NULL. */
PlanTerm *plan_nodes(Planner *planner, const Expr *expr, NodeUse use, const Context *context,
                     Reach *reach);

/* Notes that the text of some nodes is read. */
void plan_text(Planner *planner, Reach reach);

/* The step that counts the earlier siblings or, if `later`, the later ones. */
PlanStep *plan_counter(Planner *planner, SiblingCounters *siblings, bool later);

/* Steps with only their axes, tests and links, and `is_listed`. NULL if the path stays put. */
PlanStep *plan_outline(Planner *planner, const Step *steps);

/* Completes one step of a Branch's head, and returns what it reaches. */
Reach plan_head_step(Planner *planner, PlanStep *step, Reach from, bool is_last);

/* Completes the steps of a Branch's tail, and moves `*reach` along them. */
PlanTerm *plan_tail(Planner *planner, PlanStep *steps, Reach *reach);
