/* Fuzzes globs and regular expressions. An input is a key, and then a rule on each line. A rule
 * must fit the key in an automaton of all the rules just if it does in one of its own. */
#include "fuzz_support.h"
#include "table/index/rules/rule_table.h"

/* False if the rule is refused. */
static bool add_rule(Automaton *automaton, RuleParser *parse, Slice rule, uint32_t number) {
    Arena terms = {0};
    Error error = {0};
    RuleReader reader = {
        .rule = rule, .rest = rule, .form = number % 4, .terms = &terms, .error = &error};
    Term *tree = parse(&reader);
    bool added = !reader.failed && automaton_add(automaton, SLICE(""), number, tree, &reader);
    require(added || blames_input(&error), "a refusal has its reason");
    arena_free(&terms);
    buffer_free(&reader.scratch);
    return added;
}

/* A bit for each rule that fits. */
static uint64_t search(Automaton *automaton, Slice key) {
    Dfa *dfa = automaton_finish(automaton) ? dfa_new(automaton, 0) : NULL;
    uint64_t found = 0;
    require(dfa && dfa_search(dfa, SLICE(""), key, true), "the search ends");
    if (dfa)
        FOR_EACH (rule, dfa->rules)
            found |= UINT64_C(1) << *rule;
    dfa_free(dfa);
    return found;
}

static Slice take_line(Slice *text) {
    const char *end = memchr(text->data, '\n', text->size);
    Slice line = slice_between(text->data, end ? end : slice_end(*text));
    *text = slice_from(*text, line.size + (end != NULL));
    return line;
}

static void check(RuleParser *parse, Slice text) {
    Slice key = take_line(&text);
    Automaton all = {0};
    uint64_t expected = 0;
    for (uint32_t number = 0; number < 64 && text.size; number++) {
        Slice rule = take_line(&text);
        Automaton own = {0};
        if (add_rule(&own, parse, rule, number)) {
            expected |= search(&own, key);
            require(add_rule(&all, parse, rule, number), "other rules do not spoil a rule");
        }
        automaton_free(&own);
    }
    require(search(&all, key) == expected, "rules that share nodes fit as they do alone");
    automaton_free(&all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice text = {(const char *)data, size};
    if (text_is_utf8(text)) {
        check(glob_parse, text);
        check(regex_parse, text);
    }
    return 0;
}
