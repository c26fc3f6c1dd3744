/* The syntax tree of a rule, which is a glob or a regular expression, and what their parsers share.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

typedef enum {
    TERM_CHARACTER,   /* the code point `low` */
    TERM_ASSERTION,   /* the Assertion `low` */
    TERM_SEQUENCE,    /* the children, one after another */
    TERM_ALTERNATION, /* one of the children, each of which is a sequence */
    TERM_REPEAT,      /* the child, from `low` to `high` times */
    /* Each of the rest is a set, and takes one character. */
    TERM_RANGE,     /* the code points from `low` to `high` */
    TERM_NAMED_SET, /* the ICU UnicodeSet pattern `name` */
    TERM_PROPERTY,  /* the Unicode property `name`, as in \p{name} */
    TERM_UNION,     /* of the children, as are the next three */
    TERM_COMPLEMENT,
    TERM_INTERSECTION,
    TERM_DIFFERENCE,
} TermKind;

/* What may hold at a place between two characters of a key. */
typedef enum {
    AT_START = 1 << 0,
    AT_END = 1 << 1,
    AT_LAST_LINE_END = 1 << 2, /* at the end, or before a line break that ends the key */
    AT_LINE_START = 1 << 3,
    AT_LINE_END = 1 << 4,
    AT_WORD_EDGE = 1 << 5,
    AT_NO_WORD_EDGE = 1 << 6,
} Assertion;

enum { UNBOUNDED = INT32_MAX, LAST_CODE_POINT = 0x10FFFF };

typedef struct Term {
    TermKind kind;
    uint32_t low, high;
    unsigned form; /* of a character, a range or a property: the TextForm in which it is compared */
    Slice name;
    struct Term *child, *last_child, *next;
    uint32_t id; /* for the automaton: 0, or a number that only equal terms share */
} Term;

/* The state of parsing one rule. After a failure `rest` is empty, and the functions still give
 * terms, so a parser need not check each call. */
typedef struct {
    Slice rule, rest;
    unsigned form; /* a TextForm, for the terms that are made next */
    Arena *terms;
    Error *error;
    bool failed;
    Buffer scratch;
    Term spare; /* stands in for a term that there was no memory for */
} RuleReader;

/* Gives a tree that matches somewhere in each key that the rule fits. */
typedef Term *RuleParser(RuleReader *reader);

/* `fault` follows "the rule 'x' " in the message. Only the first failure counts. */
Term *rule_fail(RuleReader *reader, const char *fault);

/* Steps past `text` if that comes next. */
bool rule_take(RuleReader *reader, const char *text);

/* Takes one character and the combining marks after it. */
Slice rule_take_letter(RuleReader *reader);

/* If a POSIX class such as [:alpha:] comes next, takes it and gives its set; else NULL. */
Term *rule_take_posix_class(RuleReader *reader);

Term *term_new(RuleReader *reader, TermKind kind, uint32_t low, uint32_t high);

/* Adds a last child, and returns `parent`. A sequence gets the children of another sequence. */
Term *term_add(Term *parent, Term *child);

/* The characters that `text` has in a key, whose form is normalised: one, or a sequence. */
Term *term_of_text(RuleReader *reader, Slice text);

/* Adds the characters of a term_of_text to a union. */
void term_add_members(RuleReader *reader, Term *set, const Term *text);

/* Adds to a union the range between two results of term_of_text. */
void term_add_range(RuleReader *reader, Term *set, const Term *first, const Term *last);
