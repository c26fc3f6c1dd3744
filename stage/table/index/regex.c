/* The kind of table whose keys are regular expressions, each of which may fit anywhere in a key.
 * The syntax and its meaning are ICU's, less what no finite automaton can do. ICU's own matcher
 * backtracks, and takes one expression at a time. */
#include "table/index/rules/character_set.h"
#include "table/index/rules/rule_table.h"

#include <unicode/uchar.h>

enum { MAX_NESTING = 100 };

/* The flags of (?imsx), but for i, which is FORM_FOLD_CASE in the reader's `form`. */
enum { FLAG_MULTILINE = 1, FLAG_DOT_ALL = 2, FLAG_FREE_SPACING = 4 };

typedef struct {
    RuleReader *reader;
    unsigned flags;
    size_t depth;
    bool is_quoting; /* between \Q and \E */
} RegexParser;

static Term *parse_alternation(RegexParser *parser);
static Term *parse_class(RegexParser *parser);

static bool comes_next(const RuleReader *reader, const char *bytes) {
    return reader->rest.size && *reader->rest.data && strchr(bytes, *reader->rest.data);
}

/* Takes all up to `end`, and `end` too. */
static Slice take_until(RuleReader *reader, const char *end, const char *fault) {
    const char *found = slice_find(reader->rest, slice_of(end));
    if (!found) {
        rule_fail(reader, fault);
        return SLICE("");
    }
    Slice text = slice_between(reader->rest.data, found);
    reader->rest = slice_from(reader->rest, text.size + strlen(end));
    return text;
}

/* Steps past \Q and \E, and under (?x) past white space and comments. */
static void skip_filler(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    for (;;) {
        if (rule_take(reader, parser->is_quoting ? "\\E" : "\\Q")) {
            parser->is_quoting = !parser->is_quoting;
            continue;
        }
        if (parser->is_quoting || !(parser->flags & FLAG_FREE_SPACING) ||
            !comes_next(reader, "# \t\n\v\f\r"))
            return;
        bool is_comment = *reader->rest.data == '#';
        do
            reader->rest = slice_from(reader->rest, 1);
        while (is_comment && reader->rest.size && *reader->rest.data != '\n');
    }
}

/* Takes `text` if it comes next and is not quoted. */
static bool take_syntax(RegexParser *parser, const char *text) {
    skip_filler(parser);
    return !parser->is_quoting && rule_take(parser->reader, text);
}

/* Takes up to `most` digits, and returns how many. A `*value` that is too large stays so. */
static size_t take_number(RuleReader *reader, int8_t radix, size_t most, uint32_t *value) {
    size_t count = 0;
    *value = 0;
    for (int32_t digit; count < most && reader->rest.size &&
                        (digit = u_digit((signed char)*reader->rest.data, radix)) >= 0;
         count++) {
        *value = (uint32_t)smaller((size_t)*value * (size_t)radix + (size_t)digit, UNBOUNDED - 1);
        reader->rest = slice_from(reader->rest, 1);
    }
    return count;
}

static Term *character(RuleReader *reader, uint32_t code) {
    return term_new(reader, TERM_CHARACTER, code, 0);
}

static Term *parse_hexadecimal(RuleReader *reader, size_t least, size_t most) {
    uint32_t code, trail;
    bool has_braces = rule_take(reader, "{");
    if (take_number(reader, 16, has_braces ? 8 : most, &code) < (has_braces ? 1 : least) ||
        (has_braces && !rule_take(reader, "}")) || code > LAST_CODE_POINT)
        return rule_fail(reader, "has a \\x, \\u or \\U that gives no character's number");
    Slice rest = reader->rest;
    if (U16_IS_LEAD(code) && rule_take(reader, "\\u") && take_number(reader, 16, 4, &trail) == 4 &&
        U16_IS_TRAIL(trail))
        return character(reader, (uint32_t)U16_GET_SUPPLEMENTARY(code, trail));
    reader->rest = rest;
    return character(reader, code);
}

static Term *parse_octal(RuleReader *reader) {
    uint32_t code;
    if (take_number(reader, 8, comes_next(reader, "0123") ? 3 : 2, &code) == 0)
        return rule_fail(reader, "has a \\0 with no octal digit after it");
    return character(reader, code);
}

static Term *parse_character_name(RuleReader *reader) {
    static const char fault[] = "has a \\N that no character's name follows, in braces";
    char name[128] = "";
    Slice text = rule_take(reader, "{") ? take_until(reader, "}", fault) : SLICE("");
    memcpy(name, text.data, smaller(text.size, sizeof name - 1));
    UErrorCode status = U_ZERO_ERROR;
    UChar32 code = u_charFromName(U_UNICODE_CHAR_NAME, name, &status);
    return U_SUCCESS(status) ? character(reader, (uint32_t)code) : rule_fail(reader, fault);
}

static Term *named_set(RuleReader *reader, const char *pattern) {
    Term *set = term_new(reader, TERM_NAMED_SET, 0, 0);
    set->name = slice_of(pattern);
    return set;
}

static Term *parse_property(RuleReader *reader) {
    Term *set = term_new(reader, TERM_PROPERTY, 0, 0);
    set->name = rule_take(reader, "{") ? take_until(reader, "}", "leaves a \\p{ open")
                                       : rule_take_letter(reader);
    return set;
}

static Term *complement_if(RuleReader *reader, bool is_negated, Term *set) {
    return is_negated ? term_add(term_new(reader, TERM_COMPLEMENT, 0, 0), set) : set;
}

/* Parses what follows a backslash, if that stands for a character or a set. */
static Term *parse_escape(RuleReader *reader) {
    static const char set_letters[] = "dswhvDSWHV", control_letters[] = "aefnrt";
    static const char *const sets[] = {"[:Nd:]", "[:White_Space:]", WORD_CHARACTERS, "[\\t[:Zs:]]",
                                       LINE_BREAKS};
    Slice text = rule_take_letter(reader);
    if (text.size == 0)
        return rule_fail(reader, "ends with a backslash; write \\\\ for the character itself");
    char letter = *text.data;
    if (text.size > 1 || !u_isalnum((signed char)letter))
        return term_of_text(reader, text);
    const char *found = strchr(set_letters, letter);
    if (found)
        return complement_if(reader, letter < 'a',
                             named_set(reader, sets[(size_t)(found - set_letters) % 5]));
    if ((found = strchr(control_letters, letter)))
        return character(reader, (uint32_t) "\a\x1B\f\n\r\t"[found - control_letters]);
    if (letter == 'p' || letter == 'P')
        return complement_if(reader, letter == 'P', parse_property(reader));
    if (letter == 'x')
        return parse_hexadecimal(reader, 1, 2);
    if (letter == 'u' || letter == 'U')
        return letter == 'u' ? parse_hexadecimal(reader, 4, 4) : parse_hexadecimal(reader, 8, 8);
    if (letter == '0')
        return parse_octal(reader);
    if (letter == 'N')
        return parse_character_name(reader);
    if (letter == 'c' && reader->rest.size && (signed char)*reader->rest.data > 0)
        return character(reader, (uint32_t)*rule_take_letter(reader).data & 0x1F);
    if (letter == 'k' || is_digit(letter))
        return rule_fail(reader, "has a back-reference, which match regex does not support");
    char fault[] = "has \\?, which match regex does not support there";
    *strchr(fault, '?') = letter;
    return rule_fail(reader, fault);
}

/* Parses a character or a set inside a class. */
static Term *parse_member(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    skip_filler(parser);
    if (reader->rest.size == 0)
        return rule_fail(reader, "leaves a [ open; write \\[ for the character itself");
    if (!parser->is_quoting && comes_next(reader, "["))
        return parse_class(parser);
    return take_syntax(parser, "\\") ? parse_escape(reader)
                                     : term_of_text(reader, rule_take_letter(reader));
}

static bool at_class_operator(const RegexParser *parser, bool after_set) {
    Slice rest = parser->reader->rest;
    if (parser->is_quoting || rest.size < 2 || !comes_next(parser->reader, "&-"))
        return false;
    return rest.data[1] == *rest.data || (after_set && rest.data[1] == '[');
}

/* Parses the members of a class up to its ] or an operator. A ] that comes first is a member. */
static Term *parse_union(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    Term *set = term_new(reader, TERM_UNION, 0, 0);
    for (;;) {
        Term *member = parse_member(parser);
        bool is_set = member->kind >= TERM_RANGE;
        skip_filler(parser);
        if (is_set)
            term_add(set, member);
        else if (reader->rest.size > 1 && !strchr("[]-", reader->rest.data[1]) &&
                 take_syntax(parser, "-"))
            term_add_range(reader, set, member, parse_member(parser));
        else
            term_add_members(reader, set, member);
        skip_filler(parser);
        if (reader->failed || at_class_operator(parser, is_set) ||
            (!parser->is_quoting && comes_next(reader, "]")))
            return set;
    }
}

static bool go_deeper(RegexParser *parser) {
    if (++parser->depth > MAX_NESTING)
        rule_fail(parser->reader, "nests groups or classes more than 100 deep");
    return !parser->reader->failed;
}

/* The operators && and -- take the union on their right. Between two sets, & and - do too. */
static Term *parse_class(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    Term *set = rule_take_posix_class(reader);
    if (set)
        return set;
    size_t depth = parser->depth;
    rule_take(reader, "[");
    bool is_negated = rule_take(reader, "^");
    set = go_deeper(parser) ? parse_union(parser) : &reader->spare;
    while (!rule_take(reader, "]") && go_deeper(parser)) {
        bool intersects = rule_take(reader, "&&") || rule_take(reader, "&");
        if (!intersects && !rule_take(reader, "--"))
            rule_take(reader, "-");
        Term *both = term_new(reader, intersects ? TERM_INTERSECTION : TERM_DIFFERENCE, 0, 0);
        set = term_add(term_add(both, set), parse_union(parser));
    }
    parser->depth = depth;
    return complement_if(reader, is_negated, set);
}

/* Parses the letters of (?i-s) or (?i-s:. The flag u changes nothing, as in ICU. */
static void parse_flags(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    for (bool turns_on = true; comes_next(reader, "imsxu-");) {
        char letter = *rule_take_letter(reader).data;
        unsigned *flags = letter == 'i' ? &reader->form : &parser->flags;
        unsigned flag = letter == 'i'   ? FORM_FOLD_CASE
                        : letter == 'm' ? FLAG_MULTILINE
                        : letter == 's' ? FLAG_DOT_ALL
                        : letter == 'x' ? FLAG_FREE_SPACING
                                        : 0U;
        turns_on &= letter != '-';
        *flags = turns_on ? *flags | flag : *flags & ~flag;
    }
}

static void refuse_special_group(RuleReader *reader) {
    if (rule_take(reader, "?=") || rule_take(reader, "?!"))
        rule_fail(reader, "has a look-ahead, and match regex does not support look-around");
    else if (rule_take(reader, "?<=") || rule_take(reader, "?<!"))
        rule_fail(reader, "has a look-behind, and match regex does not support look-around");
    else if (rule_take(reader, "?P="))
        rule_fail(reader, "has a back-reference, which match regex does not support");
    else if (rule_take(reader, "?>"))
        rule_fail(reader, "has an atomic group, which match regex does not support");
}

/* Parses what follows a (. NULL if that only sets flags, for the rest of the group around it. */
static Term *parse_group(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    unsigned flags = parser->flags, form = reader->form;
    refuse_special_group(reader);
    if (rule_take(reader, "?<") || rule_take(reader, "?P<")) {
        take_until(reader, ">", "leaves a group's name open");
    } else if (rule_take(reader, "?")) {
        parse_flags(parser);
        if (rule_take(reader, ")"))
            return NULL;
        if (!rule_take(reader, ":"))
            return rule_fail(reader, "has a flag or a group that match regex does not support");
    }
    Term *inside = go_deeper(parser) ? parse_alternation(parser) : &reader->spare;
    parser->depth--;
    parser->flags = flags;
    reader->form = form;
    return rule_take(reader, ")") ? inside : rule_fail(reader, "leaves a ( open");
}

/* The Assertion that comes next, which is taken; or 0. */
static uint32_t take_assertion(RegexParser *parser) {
    static const struct {
        const char *text;
        Assertion plain, multiline;
    } assertions[] = {{"^", AT_START, AT_LINE_START},
                      {"$", AT_LAST_LINE_END, AT_LINE_END},
                      {"\\A", AT_START, AT_START},
                      {"\\z", AT_END, AT_END},
                      {"\\Z", AT_LAST_LINE_END, AT_LAST_LINE_END},
                      {"\\b", AT_WORD_EDGE, AT_WORD_EDGE},
                      {"\\B", AT_NO_WORD_EDGE, AT_NO_WORD_EDGE}};
    for (size_t i = 0; i < COUNT_OF(assertions); i++)
        if (rule_take(parser->reader, assertions[i].text))
            return parser->flags & FLAG_MULTILINE ? assertions[i].multiline : assertions[i].plain;
    return 0;
}

/* NULL after a group that only sets flags. A key holds no CR, so \R need not take CR LF. */
static Term *parse_atom(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    if (parser->is_quoting || !comes_next(reader, "^$\\([.*+?{"))
        return term_of_text(reader, rule_take_letter(reader));
    uint32_t assertion = take_assertion(parser);
    if (assertion)
        return term_new(reader, TERM_ASSERTION, assertion, 0);
    if (rule_take(reader, "("))
        return parse_group(parser);
    if (comes_next(reader, "["))
        return parse_class(parser);
    if (rule_take(reader, "."))
        return complement_if(reader, true,
                             named_set(reader, parser->flags & FLAG_DOT_ALL ? "[]" : LINE_BREAKS));
    if (rule_take(reader, "\\R"))
        return named_set(reader, LINE_BREAKS);
    if (rule_take(reader, "\\"))
        return parse_escape(reader);
    return rule_fail(reader, "has a *, +, ? or { with nothing to repeat; put a backslash before "
                             "the character itself, or use match glob for wildcards");
}

static void parse_counts(RuleReader *reader, uint32_t *low, uint32_t *high) {
    bool has_low = take_number(reader, 10, SIZE_MAX, low) > 0;
    *high = *low;
    if (rule_take(reader, ",") && take_number(reader, 10, SIZE_MAX, high) == 0)
        *high = UNBOUNDED;
    if (!has_low || !rule_take(reader, "}"))
        rule_fail(reader, "has a { that starts no count such as {2} or {0,5}; write \\{ for the "
                          "character itself");
    else if (*low > *high)
        rule_fail(reader, "has a reversed count");
}

static void skip_comments(RegexParser *parser) {
    while (take_syntax(parser, "(?#"))
        take_until(parser->reader, ")", "leaves a (?# open");
}

/* A lazy repeat fits the same keys as a greedy one, but a possessive repeat does not. */
static Term *parse_repeat(RegexParser *parser, Term *atom) {
    RuleReader *reader = parser->reader;
    uint32_t low = 0, high = UNBOUNDED;
    skip_comments(parser);
    if (parser->is_quoting || !comes_next(reader, "*+?{"))
        return atom;
    if (rule_take(reader, "+"))
        low = 1;
    else if (rule_take(reader, "?"))
        high = 1;
    else if (rule_take(reader, "{"))
        parse_counts(reader, &low, &high);
    else
        rule_take(reader, "*");
    if (take_syntax(parser, "+"))
        return rule_fail(reader, "has a possessive repeat, which match regex does not support");
    take_syntax(parser, "?");
    return term_add(term_new(reader, TERM_REPEAT, low, high), atom);
}

static Term *parse_sequence(RegexParser *parser) {
    RuleReader *reader = parser->reader;
    Term *all = term_new(reader, TERM_SEQUENCE, 0, 0);
    for (;;) {
        skip_comments(parser);
        if (reader->rest.size == 0 || (!parser->is_quoting && comes_next(reader, "|)")))
            return all;
        Term *atom = parse_atom(parser);
        if (atom)
            term_add(all, parse_repeat(parser, atom));
    }
}

static Term *parse_alternation(RegexParser *parser) {
    Term *first = parse_sequence(parser);
    if (!comes_next(parser->reader, "|"))
        return first;
    Term *all = term_add(term_new(parser->reader, TERM_ALTERNATION, 0, 0), first);
    while (rule_take(parser->reader, "|"))
        term_add(all, parse_sequence(parser));
    return all;
}

Term *regex_parse(RuleReader *reader) {
    Term *all = parse_alternation(&(RegexParser){.reader = reader});
    return reader->rest.size ? rule_fail(reader, "has a ) that closes no group") : all;
}

static void *compile(const Table *table, size_t *bad_row, Error *error) {
    return rule_table_compile(table, regex_parse, bad_row, error);
}

const IndexType regex_index = {.word = "regex", .compile_rules = compile, RULE_TABLE_METHODS};
