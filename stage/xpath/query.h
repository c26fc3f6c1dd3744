/* A Query says what to find in a document, and the cheapest way that is sure to find it. It finds
 * targets, and for each target the values of some parts. All runs share it. */
#pragma once

#include "xpath/plan.h"
#include "xpath/stream_path.h"

typedef struct {
    const SettingList *targets;
    const SettingList *parts; /* XPaths from each target, whose string values are wanted */
    const Pairs *namespaces;
    bool whole_tree;  /* use a tree of the document, even where less would do */
    bool all_nodes;   /* a part gives more than the first node that it selects */
    bool needs_nodes; /* each target must be stored whole, for the Query's `take_node` */
} QuerySpec;

typedef enum {
    PART_OWN,      /* the target's text, or the attribute that was found */
    PART_BELOW,    /* what its paths reach */
    PART_VARIABLE, /* just $url or $path */
    PART_PLANNED   /* anything else */
} PartKind;

/* Which of the nodes that a part selects give a value. */
typedef enum {
    NODES_FIRST,
    NODES_ALL,            /* for a path that stays below the target */
    NODES_FIRST_AND_OTHER /* for a path that leaves it: also one later node that differs */
} NodeChoice;

typedef struct {
    PartKind kind;
    NodeChoice nodes;
    Variable variable; /* for PART_VARIABLE */
    const Expr *expr;
} Part;

typedef struct {
    Setting text;
    const Expr *expr;
} Target;

/* When a query's targets are known. */
typedef enum {
    SCOPE_TAG,     /* at their start tags, by the query's Paths */
    SCOPE_PENDING, /* as soon as the query's Plan can decide them */
    SCOPE_DOCUMENT /* at the document's end, by the Plan */
} Scope;

struct Tree;

typedef struct {
    VECTOR(Target) targets;
    VECTOR(Part) parts;
    const Pairs *namespaces;
    Scope scope;
    Paths paths, part_paths;                   /* for SCOPE_TAG */
    Plan plan;                                 /* for the other scopes */
    bool selects_elements, selects_attributes; /* it may */
    bool has_own_part, only_own_parts, reads_ancestors;
    unsigned variables; /* a bit for each Variable that a target or a part uses */
    Arena arena;

    /* Options, all off at first, which the query's owner may set before any run. */
    bool needs_end;           /* a target is not ready until its end tag */
    WrittenPrefixes prefixes; /* each target comes with the bindings that these need */
    bool holds_prolog;        /* the root, if it is found, waits together with all before it */
    bool wants_scope;         /* a target's own value is the result of open_elements_add_scope */
    bool prefixes_outside;    /* the bindings are those around the target, rather than in it */
    bool wants_origins;       /* each value comes with its ValueOrigin, to be resolved as a URL */
    bool has_url_keys;        /* values are resolved in any document, and not only in a page */
    /* With `needs_nodes`: gets each target in place of the MatchQueue. False fails the document,
     * whose Error it has filled. */
    bool (*take_node)(void *context, const struct Tree *tree, uint32_t node);
    void *node_context;
} Query;

/* Free `query` even if this fails. What `spec` points to must outlive the query. */
bool query_compile(Query *query, const QuerySpec *spec, Error *error);
void query_free(Query *query);

/* Appends the bindings that the query's prefixes need at an element. */
void query_add_bindings(const Query *query, const TagContext *tag_context, Buffer *out);

/* Appends, for people, what must be in memory while the query runs. */
void query_describe_held(const Query *query, Buffer *out);

/* Whether any part has `word` as the local name in a step, or as a literal. */
bool query_parts_mention(const Query *query, Slice word);

/* The step that reaches the element which `branch` selects, or whose attribute it selects; NULL
 * if nothing is known of that element. */
const Step *branch_element(const Expr *branch);
