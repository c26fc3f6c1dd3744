/* The automaton of globs and regular expressions: its meaning against ICU's, and its work. */
#include "key/pattern.h"
#include "support/job.h"
#include "table/index/rules/rule_table.h"

enum { MANY = 10000 };

static uint32_t random_below(size_t bound) {
    static uint64_t state = 17;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 33) % bound);
}

static bool add_rule(Automaton *automaton, RuleParser *parse, const char *text, uint32_t number) {
    Arena terms = {0};
    Error error;
    Slice rule = slice_of(text);
    RuleReader reader = {.rule = rule, .rest = rule, .terms = &terms, .error = &error};
    Term *tree = parse(&reader);
    bool added = !reader.failed && automaton_add(automaton, SLICE(""), number, tree, &reader);
    arena_free(&terms);
    buffer_free(&reader.scratch);
    return added;
}

static Dfa *finish(Automaton *automaton) {
    cr_assert(automaton_finish(automaton));
    return dfa_new(automaton, 1);
}

static size_t count_fits(Dfa *dfa, Slice key) {
    if (!dfa_search(dfa, SLICE(""), key, true))
        cr_assert_fail("out of memory");
    return dfa->rules.count;
}

static bool icu_finds(URegularExpression *pattern, Slice key, Buffer *units) {
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = text_to_utf16(units, key);
    uregex_setText(pattern, (const UChar *)(void *)units->data, count, &status);
    return uregex_find(pattern, 0, &status);
}

static void expect_as_icu(const char *rule) {
    static const char *const letters[] = {
        "a", "a", "b", "A",      "z",  "é",      "É",      "s",      "k",  "\u212A",
        "1", "٣", "_", "-",      " ",  ".",      "]",      "&",      "$",  "^",
        "α", "Σ", "ς", "\u00A0", "\n", "\u2028", "\u0301", "\u00AD", "\t", "😀"};
    Error error;
    URegularExpression *pattern = pattern_open((Setting){rule, NOWHERE}, &error);
    Automaton automaton = {0};
    cr_assert(pattern, "ICU refuses %s", rule);
    cr_assert(add_rule(&automaton, regex_parse, rule, 0), "%s is refused", rule);
    Dfa *dfa = finish(&automaton);
    Buffer key = {0}, units = {0};
    for (size_t i = 0; i < 3000; i++) {
        buffer_clear(&key);
        for (size_t size = random_below(5); size; size--)
            buffer_add_text(&key, letters[random_below(COUNT_OF(letters))]);
        if (count_fits(dfa, buffer_slice(&key)) != icu_finds(pattern, buffer_slice(&key), &units)) {
            cr_expect_fail("%s differs on '%s'", rule, buffer_text(&key));
            break;
        }
    }
    buffer_free(&key);
    buffer_free(&units);
    uregex_close(pattern);
    dfa_free(dfa);
    automaton_free(&automaton);
}

Test(rules, mean_what_they_do_in_icu) {
    /* A semicolon ends each rule. */
    char rules[] =
        "^$;a$;a\\Z;a\\z;\\Aa;(?m)^a;(?m)a$;(?m)^$;(?m)\\n^;^.$;(?s)^.$;\\ba;a\\b;\\B.;^\\B;.\\b.;"
        "^\\d;^\\D;^\\w;^\\W;^\\s;^\\S;^\\h;^\\H;^\\v;^\\V;^\\R;\\t;\\n;\\cI;\\0141;\\x61;\\x{"
        "1F600};"
        "\\u00e9;\\U0001F600;\\uD83D\\uDE00;\\N{GREEK SMALL LETTER ALPHA};\\.;\\-;\\é;\\ ;];"
        "\\Q.\\E;\\Q$^;\\Qa.\\E?b;[\\Q]^\\E];a\\Q\\E+b;^\\p{L};^\\P{L};\\p{Lu};\\p{Greek};\\p{"
        "IsGreek};"
        "\\p{InGreek};\\p{Script=Latin};\\p{Alpha};\\p{Punct};\\p{word};(?i)\\p{Lu};(?i)^\\P{Lu};"
        "[[:alpha:]];^[^[:digit:]];^[[:^space:]];[[:punct:]];[[:upper:][:blank:]];[[:xdigit:]];"
        "[:alpha:];[[:alnum:]_];[[:word:]];[[:print:]];[[:graph:]];[[:cntrl:]];(?i)[[:lower:]];"
        "[]a];^[^]a];[a-];[-a];[a^];[\\w-.];[\\d-a];[a-b-z];[a&b];[a[1-9]];^[^a[^b]];[a-z&&[^b]];"
        "[\\w--a-k];[\\w&&a-k&&b-z];[[a-z]-[ab]];[[a-z]&[ab]];[\\p{L}--\\p{Lu}1];^[^\\W\\d];[ -.];"
        "[\\x61-\\x7a];[a-[b]];[.$];[\\]];[\\--a];[_-a&&a];(?i)a;(?i)É;(?i)k;(?i)σ;(?i)[k];(?i)^[^"
        "a];"
        "(?i)[a-z];(?i)^\\W;a(?i)a;(?i:a)a;(a(?i)a)a;(?i)a(?-i)a;(?i)z|a;((?i)z|b)|a;(?x) a b # c;"
        "(?x)a\\ b;(?x)[a b];(?x)a "
        "+b;a(?#c)b;a(?#c)+b;(?<n>a)b;(?u)a;a|;(|a)b;()a;^(a*)*$;^(a|b)+?$;"
        "^.{2}$;^.{2,}$;^.{1,3}?$;^a{0}b;^(a?){2}b;^(\\b|a)+b;(^|-)a($|-);^(.a?){2,3}$;";
    for (char *rest = rules, *rule; *(rule = strsep(&rest, ";"));)
        expect_as_icu(rule);
}

static void add_with_number(Buffer *out, const char *form, uint32_t number) {
    buffer_clear(out);
    for (; *form; form++) {
        if (*form == 'N')
            buffer_format(out, "%04u", number);
        for (uint32_t place = 1000; *form == 'C' && place; place /= 10)
            buffer_format(out, "[%ux]", number / place % 10);
        if (*form != 'N' && *form != 'C')
            buffer_add_byte(out, *form);
    }
}

/* In the forms, N is a rule's number, and C the same as four classes. No key comes twice, so the
 * count includes making the states. */
static void expect_few_tries(RuleParser *parse, const char *rule_form, const char *key_form) {
    Automaton automaton = {0};
    Buffer text = {0};
    size_t added = 0, found = 0;
    for (uint32_t i = 0; i < MANY; i++) {
        add_with_number(&text, rule_form, i);
        added += add_rule(&automaton, parse, buffer_text(&text), i);
    }
    cr_assert_eq(added, MANY);
    Dfa *dfa = finish(&automaton);
    for (uint32_t i = 0; i < MANY; i += 10) {
        add_with_number(&text, key_form, i);
        found += count_fits(dfa, buffer_slice(&text)) == 1 && dfa->rules.items[0] == i;
    }
    cr_expect_eq(found, MANY / 10, "%s", rule_form);
    cr_expect_lt(dfa->work / (MANY / 10), 600, "%s takes %zu steps a key", rule_form,
                 dfa->work / (MANY / 10));
    buffer_free(&text);
    dfa_free(dfa);
    automaton_free(&automaton);
}

Test(rules, are_not_tried_one_by_one) {
    expect_few_tries(glob_parse, "*botN*", "a botN/1.0");
    expect_few_tries(glob_parse, "*.hostN.example", "www.hostN.example");
    expect_few_tries(glob_parse, "Mozilla*(*Linux*; PN *)*", "Mozilla/5 (Linux 9; PN B) Safari");
    expect_few_tries(regex_parse, "(?i)\\bbotN\\b", "a BOTN/1.0");
    expect_few_tries(regex_parse, ".*N.*end", "at N, the end");
    expect_few_tries(regex_parse, "C", "no. N");
    expect_few_tries(regex_parse, "^([a-z]+\\.)*hostN\\.example$", "a.b.hostN.example");
    expect_few_tries(regex_parse, "(aN|Mozilla).*PN", "Mozilla/5 (PN) Safari");
    expect_few_tries(regex_parse, "\\b(vN/)?PN", "see PN and more");
    expect_few_tries(regex_parse, "^.{0,50}; *(PN)(?: Build|\\))", "Mozilla/5 (Linux; PN) Safari");
}

/* The work for a key of `size` random letters of `alphabet`, which the rule does not fit. */
static size_t work_for(RuleParser *parse, const char *rule, const char *alphabet, size_t size) {
    Automaton automaton = {0};
    cr_assert(add_rule(&automaton, parse, rule, 0));
    Dfa *dfa = finish(&automaton);
    Buffer key = {0};
    while (key.size < size)
        buffer_add_byte(&key, alphabet[random_below(strlen(alphabet))]);
    buffer_add_byte(&key, '!');
    cr_expect_eq(count_fits(dfa, buffer_slice(&key)), 0);
    cr_expect_leq(dfa_memory(dfa), 2 * (size_t)MAX_DFA_MEMORY);
    size_t work = dfa->work;
    buffer_free(&key);
    dfa_free(dfa);
    automaton_free(&automaton);
    return work;
}

Test(rules, take_time_linear_in_the_key) {
    enum { SIZE = 100000 };
    cr_expect_lt(work_for(regex_parse, "(a+)+$", "a", SIZE), (size_t)2 * SIZE);
    cr_expect_lt(work_for(regex_parse, "^(a|aa?)*(.*){20}b", "a", SIZE), (size_t)2 * SIZE);
    cr_expect_lt(work_for(glob_parse, "*a*a*a*a*b", "a", SIZE), (size_t)2 * SIZE);
}

/* Nearly every character makes a new state of some 50 nodes, and together they need 50 MB. */
Test(rules, keep_their_states_within_a_limit) {
    enum { SIZE = 200000 };
    cr_expect_lt(work_for(regex_parse, "a[ab]{100}c", "ab", SIZE), (size_t)200 * SIZE);
}
