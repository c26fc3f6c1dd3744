/* Evaluates a Plan's terms on a Tree that may still grow. An answer that the rest of the document
 * could change is given as undecided, together with what is certain already.
 *
 * evaluator.c has booleans, numbers and strings, functions.c the functions on those, node_set.c
 * lists of nodes, and summary.c the answers about nodes that need no list. Caches keep the time
 * linear when many targets ask about the same siblings or ancestors. */
#pragma once

#include "match/tree/tree.h"

typedef enum { TRUTH_NO, TRUTH_YES, TRUTH_UNDECIDED } Truth;

typedef enum {
    KNOWN_WHOLE,
    KNOWN_START, /* a text begins with this, or a number is at least this */
    KNOWN_NOTHING
} Known;

/* For `undecided` below: nothing is. */
#define ALL_DECIDED SIZE_MAX

typedef struct {
    VECTOR(NodeId) nodes;
    size_t undecided; /* the order from which further nodes may join the set */
} NodeSet;

/* As much of a set of nodes as a Need asks for. */
typedef struct {
    size_t count;
    NodeId first, other; /* or NO_NODE */
    size_t undecided;    /* as in NodeSet */
} NodeSummary;

#define NO_NODES ((NodeSummary){0, NO_NODE, NO_NODE, ALL_DECIDED})

/* A value lasts until its term is next evaluated. A boolean is the number 1 or 0. */
typedef struct {
    union {
        double number;
        Slice text;
        const NodeSet *set;
    };
    Known known;
} Value;

/* The context node and, in a list, its position and the list's size. */
typedef struct {
    NodeId node;
    uint32_t position, size;
    bool size_may_grow;
} Focus;

typedef struct {
    Value value;
    uint32_t rank;                    /* a context sees the values up to some rank */
    uint32_t least_up_to, least_from; /* of the ranks in the index, this entry's included */
} IndexedValue;

/* The sorted values of the nodes of one operand of a comparison. */
typedef struct {
    VECTOR(IndexedValue) entries;
    uint32_t nan_rank, undecided_rank; /* the least of such values, which have no entry */
    const PlanTerm *operand;
    size_t round;
    NodeId anchor;
} ValueIndex;

/* No term is evaluated inside its own evaluation, so each needs only one place for its result. */
typedef struct {
    Buffer text;
    NodeSet set, spare;
    ValueIndex index; /* for a comparison */
    /* For a term that `is_cached`. */
    size_t round;
    NodeId anchor;
    Value value;
    bool saw_unknown;
} TermState;

/* What a step last found in the children or descendants of one node, the anchor. */
typedef struct {
    size_t round;
    NodeId anchor;
    NodeId at;      /* the sibling before or after which it looked */
    NodeId witness; /* no sibling between `at` and this one added anything */
    Truth truth;    /* for a step of a Branch's head: whether the steps before it lead here */
    NodeSummary summary;
    NodeSet set;
    /* For a step that goes up: the node of this depth that it last tested, and the result. */
    size_t tested_round;
    NodeId tested;
    Truth passes;
} StepCache;

typedef struct {
    VECTOR(StepCache) caches; /* by the anchor's depth */
    NodeSet list;             /* for a listed step */
} StepState;

typedef struct {
    const Plan *plan;
    Tree *tree;
    const Addresses *addresses;
    bool keeps_exponents; /* numbers are spelt as the keys in a compiled table of format 1 */

    size_t round;     /* raise it whenever the tree has changed, to empty all caches */
    NodeId tested;    /* for each node before this one, it is known whether it is a target */
    bool saw_unknown; /* a term that `notes_unknown` has read an entity whose text is unknown */
    bool failed;      /* memory ran out, and results since then mean nothing */

    TermState *terms;
    StepState *steps;
    VECTOR(NodeId) ids; /* the attributes that id() looks at, sorted by value */
    size_t ids_round;
    Buffer scratch, other_scratch;
} Evaluator;

/* ---- evaluator.c ---- */

/* False if memory ran out. Free `evaluator` either way. */
bool evaluator_init(Evaluator *evaluator, const Plan *plan, Tree *tree, const Addresses *addresses);
void evaluator_free(Evaluator *evaluator);

Value evaluate_term(Evaluator *evaluator, const PlanTerm *term, const Focus *focus);

static inline Truth evaluate_truth(Evaluator *evaluator, const PlanTerm *term, const Focus *focus) {
    Value value = evaluate_term(evaluator, term, focus);
    if (value.known != KNOWN_WHOLE)
        return TRUTH_UNDECIDED;
    return value.number != 0 ? TRUTH_YES : TRUTH_NO;
}

/* The node on which the term's value depends; NO_NODE if there is none. */
static inline NodeId term_anchor(const Tree *tree, const PlanTerm *term, NodeId context) {
    NodeId anchor = term->height == SIZE_MAX ? NO_NODE : context;
    for (size_t height = term->height; height && anchor != NO_NODE; height--)
        anchor = tree_node(tree, anchor)->parent;
    while (!(term->anchor_bits & ANY_NODE) && anchor != NO_NODE &&
           !(tree_node(tree, anchor)->bits & term->anchor_bits))
        anchor = tree_node(tree, anchor)->parent;
    return anchor;
}

Value number_of_text(Evaluator *evaluator, Value text);

static inline Truth truth_if(bool holds) {
    return holds ? TRUTH_YES : TRUTH_NO;
}

static inline Value value_of_truth(Truth truth) {
    return (Value){.number = truth == TRUTH_YES,
                   .known = truth == TRUTH_UNDECIDED ? KNOWN_NOTHING : KNOWN_WHOLE};
}

static inline Value value_of_text(Slice text) {
    return (Value){.text = text, .known = KNOWN_WHOLE};
}

#define UNKNOWN_STRING ((Value){.text = {"", 0}, .known = KNOWN_NOTHING})

/* ---- compare_values.c ---- */

Truth evaluate_comparison(Evaluator *evaluator, const PlanTerm *term, const Focus *focus);

/* ---- functions.c ---- */

Value evaluate_call(Evaluator *evaluator, const PlanTerm *call, const Focus *focus);

/* ---- string_value.c ---- */

/* Whether the node lies in a child that the lookup wrote into a target in an earlier run. */
Truth node_was_written(const Evaluator *evaluator, NodeId id);

/* A node's string value. It is put together in `room` if written children are to be left out. */
Value string_value(Evaluator *evaluator, NodeId id, bool skips_written, Buffer *room);

/* ---- node_set.c ---- */

/* Whether the node passes the step's node test, and its predicates before `end`. */
Truth step_passes(Evaluator *evaluator, const PlanStep *step, NodeId id);

/* The cache of `step` for the depth of `anchor`; NULL if memory ran out. It moves at the step's
 * next call. */
StepCache *step_cache(Evaluator *evaluator, const PlanStep *step, NodeId anchor);

static inline bool cache_is_for(const Evaluator *evaluator, const StepCache *cache, NodeId anchor) {
    return cache->round == evaluator->round && cache->anchor == anchor;
}

/* What a listed step selects from `context`, in the direction of its axis. */
const NodeSet *step_list(Evaluator *evaluator, const PlanStep *step, NodeId context);

/* The nodes of a path, a union or id(), in the document's order. */
const NodeSet *select_nodes(Evaluator *evaluator, const PlanTerm *term, const Focus *focus);

/* What the steps of `path` from `first` on, and before `end`, select from `context`. */
const NodeSet *select_steps(Evaluator *evaluator, const PlanTerm *path, const PlanStep *first,
                            const PlanStep *end, NodeId context);

/* ---- summary.c ---- */

NodeSummary summarise_term(Evaluator *evaluator, const PlanTerm *term, const Focus *focus);

/* What `step` and the steps after it reach from `context`. */
NodeSummary summarise_steps(Evaluator *evaluator, const PlanStep *step, NodeId context);

/* What `step` and the steps after it reach through one node on the axis of `step`. */
NodeSummary summarise_through(Evaluator *evaluator, const PlanStep *step, NodeId id);

/* What a step on the axis preceding-sibling reaches through the children of `parent` that come
 * before the index `end`. */
NodeSummary summarise_before(Evaluator *evaluator, const PlanStep *step, NodeId parent, NodeId end);

/* Adds `more` to `*sum`. */
void summary_add(Evaluator *evaluator, Need need, NodeSummary *sum, NodeSummary more);

/* Whether the first node is known, or it is known that there is none. */
static inline bool summary_knows_first(const Tree *tree, NodeSummary summary) {
    return summary.undecided == ALL_DECIDED ||
           (summary.count && tree_node(tree, summary.first)->order <= summary.undecided);
}

/* Whether the rest of the document may add to what `step` selects from `context`. */
bool step_may_grow(Evaluator *evaluator, const PlanStep *step, NodeId context);
