/* Searches keys with an Automaton, through a deterministic automaton that is built as keys need it.
 * A character costs one probe of a hash table if its transition is known, and otherwise a visit to
 * each node that is alive. When the states and transitions pass a limit, all are forgotten. */
#pragma once

#include "table/index/rules/automaton.h"

enum { MAX_DFA_MEMORY = 16 << 20 };

typedef struct {
    uint64_t
        input; /* the state, the assertions that hold and the character; 0 if the slot is free */
    uint32_t target;
    bool accepts; /* some rule fits before the character */
} DfaTransition;

/* Only one thread may use a Dfa at a time. */
typedef struct {
    const Automaton *automaton;
    Interner states; /* each is a sorted list of nodes */
    DfaTransition *transitions;
    size_t transition_count, slot_count;

    /* Each search and each new transition takes the next time on `clock`, and marks with it. */
    uint64_t clock, search_time;
    uint64_t *visited, *reported;     /* for each node */
    VECTOR(uint64_t) states_reported; /* for each state */
    Ids alive, next;
    bool failed;

    Ids rules;   /* what the latest search found, in rising order */
    size_t work; /* all the characters, nodes and edges looked at, so that tests can count them */
} Dfa;

/* `seed` is secret, so that nobody can prepare keys that collide. NULL if memory ran out. */
Dfa *dfa_new(const Automaton *automaton, uint64_t seed);
void dfa_free(Dfa *dfa);

/* Fills `rules` with the rules of `group` that match somewhere in `text`. Unless `wants_all`, only
 * the first and the last of them are sure to be there. False if memory ran out. */
bool dfa_search(Dfa *dfa, Slice group, Slice text, bool wants_all);

/* The bytes that count towards MAX_DFA_MEMORY. */
size_t dfa_memory(const Dfa *dfa);
