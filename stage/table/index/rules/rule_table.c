#include "table/index/rules/rule_table.h"

#include "key/key.h"

#include <endian.h>
#include <pthread.h>

enum { MAX_SEARCHERS = 64 };

/* What one thread needs to search. It outlasts documents, so that what its Dfa has learnt does. */
typedef struct {
    pthread_mutex_t lock;
    Dfa *dfa;    /* NULL until it is needed */
    Buffer text; /* the normalised key */
} Searcher;

typedef struct {
    Automaton automaton; /* a rule's number is its row's position */
    const Row **rows;    /* by position */
    Searcher searchers[MAX_SEARCHERS];
} RuleTable;

/* Folding or normalising would change a rule's syntax, so a rule is stored as it is written. A
 * document's key keeps its case too, since a rule decides where case counts. */
bool rule_table_spell_key(Buffer *out, Slice text, KeyOrigin origin) {
    (void)origin;
    buffer_add(out, text);
    return true;
}

void rule_table_release(void *index) {
    RuleTable *rules = index;
    for (size_t i = 0; i < MAX_SEARCHERS; i++) {
        pthread_mutex_destroy(&rules->searchers[i].lock);
        dfa_free(rules->searchers[i].dfa);
        buffer_free(&rules->searchers[i].text);
    }
    automaton_free(&rules->automaton);
    free((void *)rules->rows);
    free(rules);
}

/* Takes all parts but the last off `*key`. Rows that are alike in those are one group of rules. */
static Slice take_exact_parts(Slice *key) {
    const char *separator = memrchr(key->data, KEY_SEPARATOR, key->size);
    Slice parts = slice_between(key->data, separator ? separator + 1 : key->data);
    *key = slice_from(*key, parts.size);
    return parts;
}

static unsigned form_of_marks(const LookupSpec *lookup) {
    return lookup->remove_marks.value ? FORM_NO_MARKS : FORM_NFC;
}

static void order_rows(RuleTable *rules, const Table *table) {
    Slice key, value;
    for (const Row *at = NULL; hash_next_key(table->rows, &at, &key);) {
        Rows rows = hash_find(table->rows, key);
        for (const Row *row = rows.first; row; row = rows_next(rows, row)) {
            uint32_t position;
            row_values(row, &value, 1);
            memcpy(&position, value.data, sizeof position);
            rules->rows[le32toh(position)] = row;
        }
    }
}

/* An empty cell is the row of an empty key, and not a rule that fits everything. */
static Term *only_empty_key(RuleReader *reader) {
    Term *all = term_new(reader, TERM_SEQUENCE, 0, 0);
    term_add(all, term_new(reader, TERM_ASSERTION, AT_START, 0));
    return term_add(all, term_new(reader, TERM_ASSERTION, AT_END, 0));
}

/* Under onMultiple fail the rows of one rule are alike, or the table is refused, so one will do. */
static bool is_needless(const Table *table, const Row *row) {
    return table->lookup->on_multiple.value == MULTIPLE_FAIL &&
           hash_find(table->rows, row_key(row)).first != row;
}

static bool add_rules(RuleTable *rules, const Table *table, RuleParser *parse, size_t *position,
                      Error *error) {
    const LookupSpec *lookup = table->lookup;
    Arena terms = {0};
    RuleReader reader = {.terms = &terms, .error = error};
    for (*position = 0; *position < table->row_count; ++*position) {
        if (is_needless(table, rules->rows[*position]))
            continue;
        reader.rule = row_key(rules->rows[*position]);
        Slice group = take_exact_parts(&reader.rule);
        reader.rest = reader.rule;
        reader.form = form_of_marks(lookup) |
                      (VECTOR_LAST(lookup->keys).ignore_case.value ? FORM_FOLD_CASE : 0U);
        Term *tree = reader.rule.size ? parse(&reader) : only_empty_key(&reader);
        if (reader.failed ||
            !automaton_add(&rules->automaton, group, (uint32_t)*position, tree, &reader))
            break;
        arena_empty(&terms);
    }
    arena_free(&terms);
    buffer_free(&reader.scratch);
    return *position == table->row_count;
}

static uint64_t secret_seed(const Table *table) {
    return (uint64_t)hash_of_key(table->rows, SLICE("high")) << 32 |
           hash_of_key(table->rows, SLICE("low"));
}

void *rule_table_compile(const Table *table, RuleParser *parse, size_t *bad_row, Error *error) {
    RuleTable *rules = calloc(1, sizeof *rules);
    if (!rules) {
        FAIL_MEMORY(error);
        return NULL;
    }
    for (size_t i = 0; i < MAX_SEARCHERS; i++)
        pthread_mutex_init(&rules->searchers[i].lock, NULL);
    Automaton *automaton = &rules->automaton;
    automaton->groups.seed = automaton->nodes.seed = automaton->terms.seed = secret_seed(table);
    rules->rows = (const Row **)calloc(table->row_count + 1, sizeof(const Row *));
    if (rules->rows)
        order_rows(rules, table);
    if ((rules->rows || FAIL_MEMORY(error)) && add_rules(rules, table, parse, bad_row, error) &&
        (automaton_finish(automaton) || FAIL_MEMORY(error)))
        return rules;
    rule_table_release(rules);
    return NULL;
}

/* Locks the searcher that this thread had last, or else the first that is free. */
static Searcher *lock_searcher(RuleTable *rules, size_t *last) {
    if (pthread_mutex_trylock(&rules->searchers[*last].lock) == 0)
        return &rules->searchers[*last];
    for (size_t i = 0; i < MAX_SEARCHERS; i++)
        if (pthread_mutex_trylock(&rules->searchers[i].lock) == 0)
            return &rules->searchers[*last = i];
    pthread_mutex_lock(&rules->searchers[*last].lock);
    return &rules->searchers[*last];
}

static bool search(Searcher *searcher, const Table *table, Slice key, bool wants_all) {
    const RuleTable *rules = table->index;
    Slice group = take_exact_parts(&key);
    if (!searcher->dfa && !(searcher->dfa = dfa_new(&rules->automaton, secret_seed(table))))
        return false;
    if (!text_is_ascii(key)) {
        buffer_clear(&searcher->text);
        text_add_normalised(&searcher->text, key, form_of_marks(table->lookup));
        if (searcher->text.failed)
            return false;
        key = buffer_slice(&searcher->text);
    }
    return dfa_search(searcher->dfa, group, key, wants_all);
}

void rule_table_find(const Table *table, Slice key, LookupResult *result) {
    RuleTable *rules = table->index;
    OnMultiple policy =
        table->lookup->on_multiple.given ? table->lookup->on_multiple.value : MULTIPLE_FIRST;
    bool wants_all = policy != MULTIPLE_FIRST && policy != MULTIPLE_LAST;
    Searcher *searcher = lock_searcher(rules, &result->searcher);
    result->failed |= !search(searcher, table, key, wants_all);
    size_t end = result->failed ? 0 : searcher->dfa->rules.count;
    size_t start = policy == MULTIPLE_LAST && end ? end - 1 : 0;
    for (size_t i = start; i < end && (wants_all || i == start); i++) {
        const Row *row = rules->rows[searcher->dfa->rules.items[i]];
        result->inexact |= i == start && !slice_equal(row_key(row), key);
        lookup_result_add(result, table, (Rows){row, row}, 0);
    }
    pthread_mutex_unlock(&searcher->lock);
}
