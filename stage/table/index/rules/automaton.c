/* A node is named by how it is reached, as "from node 7 by the character a", and it stands for the
 * same texts ever after. That is why any rule that is reached in the same way can share it. */
#include "table/index/rules/automaton.h"

enum {
    MAX_RULE_GROWTH = 10000,    /* the steps that counted repeats may add to one rule */
    MAX_TABLE_GROWTH = 4000000, /* and the nodes that they, and sets, may add to all rules */
    CROWDED = 8,                /* the empty edges at which a node is given no more, if it can be */
    MAX_SPLITS = 4,             /* how often a rule's rest may be copied to see to that */
};

/* The first number in a node's name is an EdgeKind, or one of these. */
enum { NAME_START = EDGE_ACCEPT + 1, NAME_LOOP, NAME_JOIN };

static uint32_t add_term(Automaton *automaton, uint32_t from, Term *term);

static void push(Automaton *automaton, uint32_t number) {
    automaton->failed |= !VECTOR_ADD(automaton->stack, number);
}

static Slice stack_from(const Automaton *automaton, size_t base) {
    size_t count = automaton->stack.count - base;
    return ids_as_string(count ? automaton->stack.items + base : NULL, count);
}

static void add_edge(Automaton *automaton, uint32_t from, EdgeKind kind, uint32_t label,
                     uint32_t to) {
    AutomatonEdge edge = {.from = from, .to = to, .kind = kind & 7U, .label = label & 0x1FFFFFFFU};
    automaton->failed |= !VECTOR_ADD(automaton->edges, edge);
    if (kind == EDGE_EMPTY && !automaton->failed)
        automaton->empty_counts.items[from]++;
}

/* Sets `*node` to the node of that name, and returns whether it is new. */
static bool name_node(Automaton *automaton, Slice name, uint32_t *node) {
    *node = automaton->failed ? NOT_INTERNED : interner_add(&automaton->nodes, name);
    bool is_new = *node == automaton->node_count;
    automaton->failed |=
        *node == NOT_INTERNED || (is_new && !VECTOR_ADD(automaton->empty_counts, 0));
    automaton->node_count += is_new;
    return is_new && !automaton->failed;
}

static uint32_t add_step(Automaton *automaton, uint32_t from, EdgeKind kind, uint32_t label) {
    uint32_t to;
    if (name_node(automaton, ids_as_string((uint32_t[]){kind, from, label}, 3), &to))
        add_edge(automaton, from, kind, label, to);
    return to;
}

/* Pops a join's name, which is NAME_JOIN at `base` and then nodes. Gives the node they lead to. */
static uint32_t add_join(Automaton *automaton, size_t base) {
    Ids *stack = &automaton->stack;
    uint32_t join = NOT_INTERNED;
    if (stack->count == base + 2)
        join = stack->items[base + 1];
    else if (name_node(automaton, stack_from(automaton, base), &join))
        for (size_t i = base + 1; i < stack->count; i++)
            add_edge(automaton, stack->items[i], EDGE_EMPTY, 0, join);
    stack->count = base;
    return join;
}

static uint32_t identify(Automaton *automaton, Term *term) {
    if (term->id)
        return term->id;
    size_t base = automaton->stack.count;
    uint32_t head[] = {term->kind, term->low, term->high, term->form,
                       interner_add(&automaton->terms, term->name)};
    automaton->failed |= head[COUNT_OF(head) - 1] == NOT_INTERNED;
    for (size_t i = 0; i < COUNT_OF(head); i++)
        push(automaton, head[i]);
    for (Term *child = term->child; child; child = child->next)
        push(automaton, identify(automaton, child));
    term->id = interner_add(&automaton->terms, stack_from(automaton, base)) + 1;
    automaton->failed |= term->id == 0;
    automaton->stack.count = base;
    return term->id;
}

static uint32_t add_cased(Automaton *automaton, uint32_t from, int32_t character, unsigned form) {
    if (!(form & FORM_FOLD_CASE))
        return add_step(automaton, from, EDGE_CHARACTER, (uint32_t)character);
    int32_t folded[MAX_FOLDED];
    for (size_t i = 0, count = character_fold(character, folded); i < count; i++)
        from = add_step(automaton, from, EDGE_FOLDED, (uint32_t)folded[i]);
    return from;
}

/* Adds the character as a key would have it. */
static uint32_t add_character(Automaton *automaton, uint32_t from, const Term *term) {
    if (term->low < 0x80)
        return add_cased(automaton, from, (int32_t)term->low, term->form);
    Buffer *letter = &automaton->letter, *bare = &automaton->bare_letter;
    letter->size = bare->size = 0;
    text_add_character(letter, (int32_t)term->low);
    text_add_normalised(bare, buffer_slice(letter), term->form & FORM_NO_MARKS);
    automaton->failed |= letter->failed || bare->failed;
    for (size_t at = 0; at < bare->size;)
        from = add_cased(automaton, from, text_next(buffer_slice(bare), &at), term->form);
    return from;
}

/* Adds `body` any number of times, or with `at_least_once` one or more times. */
static uint32_t add_loop(Automaton *automaton, uint32_t from, Term *body, bool at_least_once) {
    uint32_t name[] = {NAME_LOOP, from, identify(automaton, body)}, loop;
    bool is_new = name_node(automaton, ids_as_string(name, COUNT_OF(name)), &loop);
    uint32_t end = add_term(automaton, loop, body);
    if (is_new) {
        add_edge(automaton, from, EDGE_EMPTY, 0, loop);
        add_edge(automaton, end, EDGE_EMPTY, 0, loop);
    }
    return at_least_once ? end : loop;
}

static bool has_several_ends(const Term *term) {
    return term->kind == TERM_ALTERNATION || (term->kind == TERM_REPEAT && term->high != UNBOUNDED);
}

/* Adds a term that has_several_ends, and pushes the name of the join of those ends. */
static void push_ends(Automaton *automaton, uint32_t from, Term *term) {
    push(automaton, NAME_JOIN);
    if (term->kind == TERM_ALTERNATION) {
        for (Term *child = term->child; child; child = child->next)
            push(automaton, add_term(automaton, from, child));
        return;
    }
    for (uint32_t count = 0; count <= term->high; count++) {
        from = count ? add_term(automaton, from, term->child) : from;
        if (count >= term->low)
            push(automaton, from);
    }
}

/* Returns the node at which `term` ends, if it starts at `from`. */
static uint32_t add_term(Automaton *automaton, uint32_t from, Term *term) {
    size_t base = automaton->stack.count;
    if (has_several_ends(term)) {
        push_ends(automaton, from, term);
        return add_join(automaton, base);
    }
    switch (term->kind) {
    case TERM_CHARACTER:
        return add_character(automaton, from, term);
    case TERM_ASSERTION:
        automaton->assertions |= term->low;
        return add_step(automaton, from, EDGE_ASSERTION, term->low);
    case TERM_SEQUENCE:
        for (Term *child = term->child; child; child = child->next)
            from = add_term(automaton, from, child);
        return from;
    case TERM_REPEAT:
        for (uint32_t count = 1; count < term->low; count++)
            from = add_term(automaton, from, term->child);
        return add_loop(automaton, from, term->child, term->low > 0);
    default:
        return add_step(automaton, from, EDGE_SET, term->id);
    }
}

/* The rule that is being added. */
typedef struct {
    Automaton *automaton;
    uint32_t number;
    size_t splits;
} NewRule;

static void add_rest(NewRule *rule, uint32_t from, Term *rest);

/* If many rules are like (Mozilla|x1).*y1, each would have its own join after Mozilla, and all
 * would be alive at once. So `rest` is added straight to such an end, where rules can share it. */
static void split_off_crowded_ends(NewRule *rule, size_t base, Term *rest) {
    Automaton *automaton = rule->automaton;
    if (interner_find(&automaton->nodes, stack_from(automaton, base)) != NOT_INTERNED)
        return;
    for (size_t i = automaton->stack.count;
         !automaton->failed && --i > base && automaton->stack.count > base + 2;) {
        uint32_t end = automaton->stack.items[i];
        if (automaton->empty_counts.items[end] < CROWDED || rule->splits == MAX_SPLITS)
            continue;
        rule->splits++;
        automaton->stack.items[i] = automaton->stack.items[--automaton->stack.count];
        add_rest(rule, end, rest);
    }
}

/* Adds `rest`, the terms after it, and the acceptance of the rule. */
static void add_rest(NewRule *rule, uint32_t from, Term *rest) {
    Automaton *automaton = rule->automaton;
    for (size_t base = automaton->stack.count; rest; rest = rest->next) {
        if (!has_several_ends(rest)) {
            from = add_term(automaton, from, rest);
            continue;
        }
        push_ends(automaton, from, rest);
        split_off_crowded_ends(rule, base, rest->next);
        from = add_join(automaton, base);
    }
    add_edge(automaton, from, EDGE_ACCEPT, 0, rule->number);
}

/* Since a rule may match anywhere, an optional term such as .* at either end changes nothing. It is
 * left out, so that more rules begin alike. `tree` is a sequence or an alternation. */
static void add_trimmed(NewRule *rule, uint32_t start, Term *tree) {
    if (tree->kind == TERM_ALTERNATION) {
        for (Term *branch = tree->child; branch; branch = branch->next)
            add_trimmed(rule, start, branch);
        return;
    }
    Term *first = NULL, *last = NULL;
    for (Term *term = tree->child; term; term = term->next) {
        if (term->kind == TERM_REPEAT && term->low == 0)
            continue;
        first = first ? first : term;
        last = term;
    }
    if (last)
        last->next = NULL;
    add_rest(rule, start, first);
}

/* Opens each set in `term`, and gives it the `id` that is its index in `sets`. */
static void open_sets(Automaton *automaton, Term *term) {
    if (term->kind < TERM_RANGE) {
        for (Term *child = term->child; child; child = child->next)
            open_sets(automaton, child);
        return;
    }
    uint32_t id = identify(automaton, term);
    while (!automaton->failed && automaton->sets.count <= id)
        automaton->failed = !VECTOR_ADD(automaton->sets, NULL);
    if (automaton->failed || automaton->sets.items[id])
        return;
    USet *set = character_set_open(term, &automaton->unknown_property);
    automaton->sets.items[id] = set;
    automaton->failed = !set;
    automaton->set_ranges += set ? (size_t)uset_getItemCount(set) : 0;
}

/* The node that a search of the group starts from, and stays at whatever character comes. */
static uint32_t add_start(Automaton *automaton, Slice group) {
    uint32_t name[] = {NAME_START, interner_add(&automaton->groups, group)}, start;
    automaton->failed |= name[1] == NOT_INTERNED;
    if (name_node(automaton, ids_as_string(name, COUNT_OF(name)), &start)) {
        Term any = {.kind = TERM_COMPLEMENT, .name = SLICE("")};
        open_sets(automaton, &any);
        add_edge(automaton, start, EDGE_SET, any.id, start);
        automaton->failed |= !VECTOR_ADD(automaton->starts, start);
    }
    return start;
}

/* How many steps `term` has once its repeats are written out; at most UINT32_MAX. */
static size_t count_steps(const Term *term) {
    size_t steps = 0;
    for (const Term *child = term->child; child && term->kind < TERM_RANGE; child = child->next)
        steps += count_steps(child);
    if (term->kind == TERM_REPEAT)
        steps *= term->high == UNBOUNDED ? larger(term->low, 1) : term->high;
    return smaller(larger(steps, 1), UINT32_MAX);
}

static bool fail_to_add(const Automaton *automaton, RuleReader *reader) {
    if (!automaton->unknown_property.data)
        return FAIL_MEMORY(reader->error);
    return FAIL_TABLE(reader->error, NOWHERE,
                      "the rule '%.*s' names '%.*s', which is no class or Unicode property",
                      SHOWN(reader->rule), SHOWN(automaton->unknown_property));
}

bool automaton_add(Automaton *automaton, Slice group, uint32_t rule, Term *tree,
                   RuleReader *reader) {
    if (count_steps(tree) > reader->rule.size + MAX_RULE_GROWTH)
        return FAIL_TABLE(reader->error, NOWHERE,
                          "the rule '%.*s' is too large: its counted repeats add more than %d "
                          "steps; use * or + in their place",
                          SHOWN(reader->rule), MAX_RULE_GROWTH);
    open_sets(automaton, tree);
    add_trimmed(&(NewRule){automaton, rule, 0}, add_start(automaton, group), tree);
    if (automaton->failed)
        return fail_to_add(automaton, reader);
    /* A range of a set takes about an eighth of the memory of a node. */
    automaton->rule_bytes += reader->rule.size + 1;
    if (automaton->node_count + automaton->set_ranges / 8 >
        (MAX_SPLITS + 1) * automaton->rule_bytes + MAX_TABLE_GROWTH)
        return FAIL_TABLE(reader->error, NOWHERE,
                          "the rules up to '%.*s' are too large together: their counted repeats "
                          "and classes add more than %d steps",
                          SHOWN(reader->rule), MAX_TABLE_GROWTH);
    return true;
}

static void free_building_state(Automaton *automaton) {
    interner_free(&automaton->nodes);
    interner_free(&automaton->terms);
    free(automaton->empty_counts.items);
    free(automaton->stack.items);
    automaton->empty_counts = automaton->stack = (Ids){0};
    buffer_free(&automaton->letter);
    buffer_free(&automaton->bare_letter);
}

static int edges_in_order(const void *left, const void *right) {
    const AutomatonEdge *a = left, *b = right;
    if (a->from != b->from)
        return a->from > b->from ? 1 : -1;
    if (a->kind != b->kind)
        return a->kind - b->kind;
    return a->label != b->label ? a->label - b->label : (a->to > b->to) - (a->to < b->to);
}

bool automaton_finish(Automaton *automaton) {
    free_building_state(automaton);
    if (automaton->edges.count)
        qsort(automaton->edges.items, automaton->edges.count, sizeof(AutomatonEdge),
              edges_in_order);
    uint32_t *first_edges = calloc(automaton->node_count + 1, sizeof *first_edges);
    if (!first_edges)
        return false;
    FOR_EACH (edge, automaton->edges)
        first_edges[edge->from + 1]++;
    for (size_t i = 0; i < automaton->node_count; i++)
        first_edges[i + 1] += first_edges[i];
    automaton->first_edges = first_edges;
    return true;
}

void automaton_free(Automaton *automaton) {
    free_building_state(automaton);
    FOR_EACH (set, automaton->sets)
        if (*set)
            uset_close(*set);
    free(automaton->sets.items);
    free(automaton->edges.items);
    free(automaton->first_edges);
    free(automaton->starts.items);
    interner_free(&automaton->groups);
}
