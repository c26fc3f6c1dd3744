/* The kind of table whose keys are wildcard patterns, each of which must fit a whole key. */
#include "table/index/rules/rule_table.h"

static Term *parse_character(RuleReader *reader) {
    if (rule_take(reader, "\\") && reader->rest.size == 0)
        return rule_fail(reader, "ends with a backslash; write \\\\ for the character itself");
    return term_of_text(reader, rule_take_letter(reader));
}

/* Parses what follows a [. A ] that comes first is a member, and so is a - at either end. */
static Term *parse_set(RuleReader *reader) {
    bool is_negated = rule_take(reader, "!") || rule_take(reader, "^");
    Term *set = term_new(reader, is_negated ? TERM_COMPLEMENT : TERM_UNION, 0, 0);
    do {
        if (reader->rest.size == 0)
            return rule_fail(reader, "leaves a [ open; write \\[ for the character itself");
        Term *class = rule_take_posix_class(reader);
        if (class) {
            term_add(set, class);
            continue;
        }
        Term *first = parse_character(reader);
        if (reader->rest.size > 1 && reader->rest.data[1] != ']' && rule_take(reader, "-"))
            term_add_range(reader, set, first, parse_character(reader));
        else
            term_add_members(reader, set, first);
    } while (!rule_take(reader, "]"));
    return set;
}

static Term *any_character(RuleReader *reader) {
    return term_new(reader, TERM_COMPLEMENT, 0, 0);
}

static bool take_stars(RuleReader *reader) {
    size_t size = reader->rest.size;
    while (rule_take(reader, "*"))
        continue;
    return reader->rest.size < size;
}

/* A star at either end only takes away the anchor there. */
Term *glob_parse(RuleReader *reader) {
    Term *all = term_new(reader, TERM_SEQUENCE, 0, 0);
    bool after_star = take_stars(reader);
    if (!after_star)
        term_add(all, term_new(reader, TERM_ASSERTION, AT_START, 0));
    while (reader->rest.size) {
        if (rule_take(reader, "?"))
            term_add(all, any_character(reader));
        else
            term_add(all, rule_take(reader, "[") ? parse_set(reader) : parse_character(reader));
        after_star = take_stars(reader);
        if (after_star && reader->rest.size)
            term_add(all,
                     term_add(term_new(reader, TERM_REPEAT, 0, UNBOUNDED), any_character(reader)));
    }
    return after_star ? all : term_add(all, term_new(reader, TERM_ASSERTION, AT_END, 0));
}

static void *compile(const Table *table, size_t *bad_row, Error *error) {
    return rule_table_compile(table, glob_parse, bad_row, error);
}

const IndexType glob_index = {.word = "glob", .compile_rules = compile, RULE_TABLE_METHODS};
