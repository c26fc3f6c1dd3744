#include "table/index/rules/character_set.h"

#include <errno.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>

enum { MAX_NAME_SIZE = 100 };

/* Replaces the contents of `set`. False if `pattern`, which is ASCII, is not one. */
static bool apply_pattern(USet *set, Slice pattern) {
    UChar units[2 * MAX_NAME_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    u_charsToUChars(pattern.data, units, (int32_t)pattern.size);
    uset_applyPattern(set, units, (int32_t)pattern.size, 0, &status);
    return U_SUCCESS(status);
}

static bool apply_name(USet *set, const char *prefix, Slice name) {
    char pattern[2 * MAX_NAME_SIZE];
    char *end = mempcpy(stpcpy(stpcpy(pattern, "\\p{"), prefix), name.data, name.size);
    *end++ = '}';
    return apply_pattern(set, slice_between(pattern, end));
}

/* ICU's regular expressions add word, and Java's InBlock and IsProperty, to UnicodeSet's names. */
static bool apply_property(USet *set, Slice name) {
    if (name.size > MAX_NAME_SIZE || !text_is_ascii(name) || slice_count(name, '}'))
        return false;
    if (slice_equal_caseless(name, SLICE("word")))
        return apply_pattern(set, SLICE(WORD_CHARACTERS));
    return apply_name(set, "", name) ||
           (slice_starts(name, SLICE("In")) && apply_name(set, "Block=", slice_from(name, 2))) ||
           (slice_starts(name, SLICE("Is")) && apply_name(set, "", slice_from(name, 2)));
}

/* The members of `set` that `pattern` has too; NULL if memory ran out. */
static USet *open_part(const USet *set, Slice pattern) {
    enum { FEW = 300 };
    USet *part = uset_openEmpty();
    if (part && uset_size(set) < FEW)
        uset_addAll(part, set);
    else if (part && apply_pattern(part, pattern))
        uset_retainAll(part, set);
    return part;
}

/* ICU visits every member to close a set over case, so it gets only those that have a case. */
static void add_other_cases(USet *set) {
    USet *cased = open_part(set, SLICE("[:Case_Sensitive:]"));
    if (!cased)
        return;
    uset_closeOver(cased, USET_CASE_INSENSITIVE);
    uset_removeAllStrings(cased);
    uset_addAll(set, cased);
    uset_close(cased);
}

/* Keys lose their marks, so a set that has é must have e. */
static void add_bare_letters(USet *set) {
    USet *marked = open_part(set, SLICE("[[:NFD_QC=No:]-[:Hangul:]]"));
    if (!marked)
        return;
    Buffer letter = {0}, bare = {0};
    for (int32_t i = 0, count = uset_size(marked); i < count; i++) {
        letter.size = bare.size = 0;
        text_add_character(&letter, uset_charAt(marked, i));
        text_add_normalised(&bare, buffer_slice(&letter), FORM_NO_MARKS);
        if (bare.size)
            uset_add(set, text_next(buffer_slice(&bare), &(size_t){0}));
    }
    buffer_free(&letter);
    buffer_free(&bare);
    uset_close(marked);
}

static USet *open_set(const Term *term, Slice *unknown);

static bool combine_children(USet *set, const Term *term, Slice *unknown) {
    for (const Term *child = term->child; child; child = child->next) {
        USet *operand = open_set(child, unknown);
        if (!operand)
            return false;
        if (child != term->child && term->kind == TERM_INTERSECTION)
            uset_retainAll(set, operand);
        else if (child != term->child && term->kind == TERM_DIFFERENCE)
            uset_removeAll(set, operand);
        else
            uset_addAll(set, operand);
        uset_close(operand);
    }
    if (term->kind == TERM_COMPLEMENT)
        uset_complement(set);
    return true;
}

static bool fill(USet *set, const Term *term, Slice *unknown) {
    if (term->kind == TERM_NAMED_SET)
        return apply_pattern(set, term->name);
    if (term->kind == TERM_RANGE) {
        uset_addRange(set, (UChar32)term->low, (UChar32)term->high);
        if (term->form & FORM_NO_MARKS && term->high >= 0x80)
            add_bare_letters(set);
    } else if (term->kind != TERM_PROPERTY) {
        return combine_children(set, term, unknown);
    } else if (!apply_property(set, term->name)) {
        if (errno != ENOMEM)
            *unknown = term->name;
        return false;
    }
    if (term->form & FORM_FOLD_CASE)
        add_other_cases(set);
    return true;
}

/* Short of memory, a USet loses members, and only errno tells. */
static USet *open_set(const Term *term, Slice *unknown) {
    USet *set = uset_openEmpty();
    if (set && fill(set, term, unknown) && errno != ENOMEM)
        return set;
    if (set)
        uset_close(set);
    return NULL;
}

USet *character_set_open(const Term *term, Slice *unknown) {
    errno = 0;
    return open_set(term, unknown);
}

bool character_is_in_word(int32_t character) {
    return U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK) ||
           character == 0x200C || character == 0x200D || u_isUAlphabetic(character);
}

size_t character_fold(int32_t character, int32_t folded[MAX_FOLDED]) {
    folded[0] = u_foldCase(character, U_FOLD_CASE_DEFAULT);
    /* Only characters of one UTF-16 unit fold to several, each of which is one unit too. */
    if (character < 0x80 || character > 0xFFFF)
        return 1;
    UChar units[MAX_FOLDED];
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = u_strFoldCase(units, MAX_FOLDED, &(UChar){(UChar)character}, 1,
                                  U_FOLD_CASE_DEFAULT, &status);
    if (U_FAILURE(status))
        return 1;
    for (int32_t i = 0; i < count; i++)
        folded[i] = units[i];
    return (size_t)count;
}
