#include "table/index/rules/dfa.h"

#include <unicode/uchar.h>

/* Follows a key's last character, so that rules which end there are seen to fit. */
enum { END_OF_KEY = LAST_CODE_POINT + 1 };

/* In a state, a node with this bit is not alive, but accepted before the latest character. */
#define ACCEPTED 0x80000000U

Dfa *dfa_new(const Automaton *automaton, uint64_t seed) {
    Dfa *dfa = malloc(sizeof *dfa);
    uint64_t *marks = dfa ? calloc(2 * automaton->node_count + 1, sizeof *marks) : NULL;
    if (!marks) {
        free(dfa);
        return NULL;
    }
    *dfa = (Dfa){.automaton = automaton,
                 .states.seed = seed,
                 .visited = marks,
                 .reported = marks + automaton->node_count};
    return dfa;
}

static void forget_states(Dfa *dfa) {
    interner_free(&dfa->states);
    free(dfa->transitions);
    dfa->transitions = NULL;
    dfa->transition_count = dfa->slot_count = dfa->states_reported.count = 0;
}

void dfa_free(Dfa *dfa) {
    if (!dfa)
        return;
    forget_states(dfa);
    free(dfa->visited);
    free(dfa->states_reported.items);
    free(dfa->alive.items);
    free(dfa->next.items);
    free(dfa->rules.items);
    free(dfa);
}

size_t dfa_memory(const Dfa *dfa) {
    return dfa->states.bytes.size + dfa->states.slot_count * sizeof(uint32_t) +
           dfa->states.ends.count * (sizeof(uint32_t) + sizeof(uint64_t)) +
           dfa->slot_count * sizeof(DfaTransition);
}

static const AutomatonEdge *edges_of(const Automaton *automaton, uint32_t node) {
    return automaton->edges.items + automaton->first_edges[node];
}

/* The node's first edge that is not sorted before that kind and label. */
static const AutomatonEdge *seek_edge(const Automaton *automaton, uint32_t node, EdgeKind kind,
                                      int32_t label) {
    const AutomatonEdge *low = edges_of(automaton, node), *high = edges_of(automaton, node + 1);
    while (low < high) {
        const AutomatonEdge *middle = low + (high - low) / 2;
        if (middle->kind < kind || (middle->kind == kind && middle->label < label))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds to `next` the node that edges of this kind and these labels lead to, if there is one. */
static void follow(Dfa *dfa, uint32_t node, EdgeKind kind, const int32_t *labels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const AutomatonEdge *edge = seek_edge(dfa->automaton, node, kind, labels[i]);
        if (edge == edges_of(dfa->automaton, node + 1) || edge->kind != kind ||
            edge->label != labels[i])
            return;
        node = edge->to;
    }
    dfa->failed |= !VECTOR_ADD(dfa->next, node);
}

static void make_alive(Dfa *dfa, uint32_t node) {
    if (dfa->visited[node] != dfa->clock)
        dfa->failed |= !VECTOR_ADD(dfa->alive, node);
    dfa->visited[node] = dfa->clock;
}

static uint32_t node_at(Slice state, size_t offset) {
    uint32_t node;
    memcpy(&node, state.data + offset, sizeof node);
    return node;
}

/* Fills `next` with the state that follows `state`. */
static void step(Dfa *dfa, Slice state, unsigned assertions, int32_t character) {
    const Automaton *automaton = dfa->automaton;
    int32_t folded[MAX_FOLDED];
    size_t folded_count = character == END_OF_KEY ? 0 : character_fold(character, folded);
    dfa->clock++;
    dfa->alive.count = dfa->next.count = 0;
    for (size_t at = 0; at < state.size && node_at(state, at) < ACCEPTED; at += sizeof(uint32_t))
        make_alive(dfa, node_at(state, at));
    for (size_t i = 0; i < dfa->alive.count; i++, dfa->work++) {
        uint32_t node = dfa->alive.items[i];
        const AutomatonEdge *edge = edges_of(automaton, node), *end = edges_of(automaton, node + 1);
        for (; edge < end && edge->kind <= EDGE_SET; edge++, dfa->work++) {
            if (edge->kind == EDGE_SET) {
                if (folded_count && uset_contains(automaton->sets.items[edge->label], character))
                    dfa->failed |= !VECTOR_ADD(dfa->next, edge->to);
            } else if (edge->kind == EDGE_EMPTY || edge->label & assertions) {
                make_alive(dfa, edge->to);
            }
        }
        if (edge == end)
            continue;
        follow(dfa, node, EDGE_CHARACTER, &character, 1);
        if (folded_count)
            follow(dfa, node, EDGE_FOLDED, folded, folded_count);
        if (end[-1].kind == EDGE_ACCEPT)
            dfa->failed |= !VECTOR_ADD(dfa->next, node | ACCEPTED);
    }
    ids_sort(&dfa->next);
}

static uint32_t add_state(Dfa *dfa, const uint32_t *nodes, size_t count) {
    uint32_t state = interner_add(&dfa->states, ids_as_string(nodes, count));
    dfa->failed |= state == NOT_INTERNED ||
                   (state == dfa->states_reported.count && !VECTOR_ADD(dfa->states_reported, 0));
    return state;
}

/* The slot that holds the transition for `input`, or else the free one where that belongs. */
static DfaTransition *slot_of(const Dfa *dfa, uint64_t input) {
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = (input ^ dfa->states.seed) * odd;
    for (hash = (hash ^ hash >> 32) * odd >> 32;; hash++) {
        DfaTransition *slot = &dfa->transitions[hash & (dfa->slot_count - 1)];
        if (slot->input == input || slot->input == 0)
            return slot;
    }
}

static bool make_room(Dfa *dfa) {
    size_t old_count = dfa->slot_count, count = larger(2 * old_count, 256);
    if (2 * dfa->transition_count < old_count)
        return true;
    DfaTransition *old = dfa->transitions, *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    dfa->transitions = slots;
    dfa->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].input)
            *slot_of(dfa, old[i].input) = old[i];
    free(old);
    return true;
}

static DfaTransition take_transition(Dfa *dfa, uint32_t state, unsigned assertions,
                                     int32_t character) {
    uint64_t input = (uint64_t)(state + 1) << 32 | assertions << 24 | (uint32_t)character;
    const DfaTransition *known = dfa->transitions ? slot_of(dfa, input) : NULL;
    if (known && known->input)
        return *known;
    step(dfa, interner_string(&dfa->states, state), assertions, character);
    bool is_full = dfa_memory(dfa) > MAX_DFA_MEMORY;
    if (is_full)
        forget_states(dfa);
    DfaTransition made = {input, add_state(dfa, dfa->next.items, dfa->next.count),
                          dfa->next.count && VECTOR_LAST(dfa->next) & ACCEPTED};
    if (is_full || (dfa->failed |= !make_room(dfa)))
        return made;
    dfa->transition_count++;
    return *slot_of(dfa, input) = made;
}

/* Adds to `rules` those that the state's nodes accepted, unless this search has done so before. */
static void report(Dfa *dfa, uint32_t state, bool wants_all) {
    if (dfa->states_reported.items[state] == dfa->search_time)
        return;
    dfa->states_reported.items[state] = dfa->search_time;
    Slice nodes = interner_string(&dfa->states, state);
    for (size_t at = nodes.size; at && node_at(nodes, at -= sizeof(uint32_t)) & ACCEPTED;) {
        uint32_t node = node_at(nodes, at) & ~ACCEPTED;
        if (dfa->reported[node] == dfa->search_time)
            continue;
        dfa->reported[node] = dfa->search_time;
        const AutomatonEdge *last = edges_of(dfa->automaton, node + 1) - 1;
        for (const AutomatonEdge *edge = seek_edge(dfa->automaton, node, EDGE_ACCEPT, 0);
             edge <= last; edge = wants_all || edge == last ? edge + 1 : last, dfa->work++)
            dfa->failed |= !VECTOR_ADD(dfa->rules, edge->to);
    }
}

/* As in ICU, no word begins or ends before a combining mark or a format character. */
static unsigned word_assertion(int32_t character, bool *in_word) {
    bool was_in_word = *in_word;
    if (character < 0x80)
        *in_word = is_digit((char)character) || character == '_' ||
                   ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
    else if (character == END_OF_KEY)
        *in_word = false;
    else if (u_charType(character) != U_FORMAT_CHAR &&
             !u_hasBinaryProperty(character, UCHAR_GRAPHEME_EXTEND))
        *in_word = character_is_in_word(character);
    return *in_word == was_in_word ? AT_NO_WORD_EDGE : AT_WORD_EDGE;
}

/* The assertions about lines that hold between two characters. `previous` is -1 at the start. */
static unsigned line_assertions(int32_t previous, int32_t character, bool is_last) {
    unsigned holding = previous < 0 ? AT_START | AT_LINE_START : 0U;
    if (character == END_OF_KEY)
        return holding | AT_END | AT_LAST_LINE_END | AT_LINE_END;
    if (character_breaks_line(character))
        holding |= is_last ? AT_LINE_END | AT_LAST_LINE_END : AT_LINE_END;
    return holding | (character_breaks_line(previous) ? AT_LINE_START : 0U);
}

static int32_t next_character(Slice text, size_t *at) {
    if (*at == text.size)
        return END_OF_KEY;
    if ((signed char)text.data[*at] >= 0)
        return text.data[(*at)++];
    int32_t character = text_next(text, at);
    return character < 0 ? 0xFFFD : character;
}

bool dfa_search(Dfa *dfa, Slice group, Slice text, bool wants_all) {
    const Automaton *automaton = dfa->automaton;
    uint32_t group_id = interner_find(&automaton->groups, group);
    dfa->rules.count = 0;
    if (group_id == NOT_INTERNED)
        return true;
    dfa->failed = false;
    dfa->search_time = ++dfa->clock;
    uint32_t state = add_state(dfa, &automaton->starts.items[group_id], 1);
    bool in_word = false, has_words = automaton->assertions & (AT_WORD_EDGE | AT_NO_WORD_EDGE);
    size_t at = 0;
    for (int32_t previous = -1; previous != END_OF_KEY && !dfa->failed; dfa->work++) {
        int32_t character = next_character(text, &at);
        unsigned holding = line_assertions(previous, character, at == text.size) |
                           (has_words ? word_assertion(character, &in_word) : 0);
        DfaTransition taken =
            take_transition(dfa, state, holding & automaton->assertions, character);
        state = taken.target;
        if (taken.accepts && !dfa->failed)
            report(dfa, state, wants_all);
        previous = character;
    }
    if (dfa->failed)
        forget_states(dfa);
    ids_sort(&dfa->rules);
    return !dfa->failed;
}
