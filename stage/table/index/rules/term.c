#include "table/index/rules/term.h"

#include <unicode/unorm2.h>

static Term *fail_for_memory(RuleReader *reader) {
    if (!reader->failed)
        FAIL_MEMORY(reader->error);
    reader->failed = true;
    return rule_fail(reader, "");
}

Term *rule_fail(RuleReader *reader, const char *fault) {
    if (!reader->failed)
        FAIL_TABLE(reader->error, NOWHERE, "the rule '%.*s' %s", SHOWN(reader->rule), fault);
    reader->failed = true;
    reader->rest.size = 0;
    reader->spare = (Term){0};
    return &reader->spare;
}

bool rule_take(RuleReader *reader, const char *text) {
    if (!slice_starts(reader->rest, slice_of(text)))
        return false;
    reader->rest = slice_from(reader->rest, strlen(text));
    return true;
}

Slice rule_take_letter(RuleReader *reader) {
    Slice rest = reader->rest;
    size_t size = 0;
    if (rest.size)
        text_next(rest, &size);
    for (size_t next = size; next < rest.size && (signed char)rest.data[next] < 0; size = next) {
        UErrorCode status = U_ZERO_ERROR;
        const UNormalizer2 *nfc = unorm2_getNFCInstance(&status);
        if (!nfc) {
            fail_for_memory(reader);
            return SLICE("");
        }
        if (unorm2_hasBoundaryBefore(nfc, text_next(rest, &next)))
            break;
    }
    reader->rest = slice_from(rest, size);
    return slice_head(rest, size);
}

Term *rule_take_posix_class(RuleReader *reader) {
    Slice rest = reader->rest;
    if (!slice_starts(rest, SLICE("[:")))
        return NULL;
    bool is_negated = slice_starts(rest, SLICE("[:^"));
    size_t start = strlen("[:") + is_negated, end = start;
    while (end < rest.size && !strchr(":[]\\", rest.data[end]))
        end++;
    if (end == start || !slice_starts(slice_from(rest, end), SLICE(":]")))
        return NULL;
    reader->rest = slice_from(rest, end + strlen(":]"));
    Term *set = term_new(reader, TERM_PROPERTY, 0, 0);
    set->name = slice_between(rest.data + start, rest.data + end);
    return is_negated ? term_add(term_new(reader, TERM_COMPLEMENT, 0, 0), set) : set;
}

Term *term_new(RuleReader *reader, TermKind kind, uint32_t low, uint32_t high) {
    Term *term = arena_take(reader->terms, sizeof *term);
    if (!term)
        return fail_for_memory(reader);
    *term = (Term){.kind = kind, .low = low, .high = high, .form = reader->form, .name = SLICE("")};
    return term;
}

Term *term_add(Term *parent, Term *child) {
    bool splices = parent->kind == TERM_SEQUENCE && child->kind == TERM_SEQUENCE;
    if (splices && !child->child)
        return parent;
    *(parent->child ? &parent->last_child->next : &parent->child) = splices ? child->child : child;
    parent->last_child = splices ? child->last_child : child;
    return parent;
}

/* Marks stay on until the automaton is built, since the ends of a range need them. */
Term *term_of_text(RuleReader *reader, Slice text) {
    if (text.size == 1)
        return term_new(reader, TERM_CHARACTER, (unsigned char)*text.data, 0);
    buffer_clear(&reader->scratch);
    text_add_normalised(&reader->scratch, text, FORM_NFC);
    if (reader->scratch.failed)
        return fail_for_memory(reader);
    text = buffer_slice(&reader->scratch);
    Term *all = term_new(reader, TERM_SEQUENCE, 0, 0);
    for (size_t at = 0; at < text.size;)
        term_add(all, term_new(reader, TERM_CHARACTER, (uint32_t)text_next(text, &at), 0));
    return all->child && !all->child->next ? all->child : all;
}

void term_add_members(RuleReader *reader, Term *set, const Term *text) {
    for (const Term *member = text->child ? text->child : text; member && !reader->failed;
         member = member->next)
        term_add(set, term_new(reader, TERM_RANGE, member->low, member->low));
}

void term_add_range(RuleReader *reader, Term *set, const Term *first, const Term *last) {
    if (first->kind != TERM_CHARACTER || last->kind != TERM_CHARACTER)
        rule_fail(reader, "has a range whose end is not one character");
    else if (first->low > last->low)
        rule_fail(reader, "has a reversed range");
    else
        term_add(set, term_new(reader, TERM_RANGE, first->low, last->low));
}
