/* A Query says what to find in a document, and the cheapest way that is sure to find it. It finds
 * targets, and for each target the values of some parts. All runs share it. */
#pragma once

#include "xpath/stream_path.h"

typedef struct {
    const SettingList *targets;
    const SettingList *parts; /* XPaths from each target, whose string values are wanted */
    const Pairs *namespaces;
    bool whole_tree;  /* use a tree of the document, even where less would do */
    bool all_nodes;   /* a part gives more than the first node that it selects */
    bool needs_nodes; /* each target must be in a tree, for the Query's `take_node` */
} QuerySpec;

typedef enum {
    PART_OWN,      /* the target's text, or the attribute that was found */
    PART_BELOW,    /* what its paths reach */
    PART_ABOVE,    /* an ancestor's attribute */
    PART_VARIABLE, /* just $url or $path */
    PART_TREE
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
    const char *xpath;        /* for libxml2 */
    const char *inputs_xpath; /* for libxml2: all the text that a string or number is made from */
} Part;

/* One alternative of a target that needs a tree. */
typedef struct {
    size_t target;
    const char *xpath; /* for libxml2, from the element that its PATH_SUBTREE reaches */
} SubtreeQuery;

typedef struct {
    Setting text;
    const Expr *expr;
} Target;

typedef enum { SCOPE_STREAM, SCOPE_ELEMENT, SCOPE_DOCUMENT } Scope;

typedef struct {
    VECTOR(Target) targets;
    VECTOR(Part) parts;
    const Pairs *namespaces;
    Scope scope; /* what must be in a tree */
    Paths paths, part_paths;
    VECTOR(SubtreeQuery) subtree_queries;
    Buffer scope_text; /* for people: the paths of the elements that become trees */
    bool has_own_part, only_own_parts, reads_ancestors, sees_leaves;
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
    /* With `needs_nodes`: gets each target, an xmlNode of a Tree, in place of the MatchQueue. */
    void (*take_node)(void *context, const void *node);
    void *node_context;
} Query;

/* Free `query` even if this fails. What `spec` points to must outlive the query. */
bool query_compile(Query *query, const QuerySpec *spec, Error *error);
void query_free(Query *query);

/* Whether any part has `word` as the local name in a step, or as a literal. */
bool query_parts_mention(const Query *query, Slice word);

/* The step that reaches the element which `branch` selects, or whose attribute it selects; NULL
 * if nothing is known of that element. */
const Step *branch_element(const Expr *branch);
