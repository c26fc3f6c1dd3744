/* One nondeterministic automaton for all the rules of a table. Rules that begin alike share their
 * first nodes, as in a trie, so a key keeps few nodes alive however many rules there are. */
#pragma once

#include "table/index/rules/character_set.h"
#include "table/index/rules/interner.h"

/* A node's edges are sorted by kind and then by label. */
typedef enum {
    EDGE_EMPTY,     /* takes no character */
    EDGE_ASSERTION, /* takes none, and needs the Assertion that is its label */
    EDGE_SET,       /* takes a character of the set whose index is its label */
    EDGE_CHARACTER, /* takes the character that is its label */
    EDGE_FOLDED,    /* takes one character of the case folding of the key */
    EDGE_ACCEPT,    /* leads nowhere: the rule whose number is `to` fits */
} EdgeKind;

typedef struct {
    uint32_t from, to;
    uint32_t kind : 3, label : 29;
} AutomatonEdge;

/* A zeroed Automaton is empty. Add the rules and call automaton_finish; then any thread may read
 * it.
 */
typedef struct {
    VECTOR(AutomatonEdge) edges;
    uint32_t *first_edges; /* of each node, and then the number of edges */
    size_t node_count;
    VECTOR(USet *) sets;
    unsigned assertions; /* each Assertion that some rule has */
    Interner groups;     /* the name of each group of rules */
    Ids starts;          /* the node from which each group is searched */

    /* Only until automaton_finish. */
    Interner nodes;   /* each node, by how it is reached */
    Interner terms;   /* each set and loop, by its contents */
    Ids empty_counts; /* of each node: how many empty edges leave it */
    Ids stack;
    Buffer letter, bare_letter;
    size_t set_ranges, rule_bytes; /* in all the sets, and in all the rules */
    Slice unknown_property;
    bool failed;
} Automaton;

/* Adds the rule that `reader` has parsed into `tree` to a group. A search tries only the rules of
 * one group. On failure, fills the reader's error and returns false. */
bool automaton_add(Automaton *automaton, Slice group, uint32_t rule, Term *tree,
                   RuleReader *reader);

/* False if memory ran out. */
bool automaton_finish(Automaton *automaton);
void automaton_free(Automaton *automaton);
