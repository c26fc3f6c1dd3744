/* The sets of characters in rules, as ICU's USets, and the case folding of one character. */
#pragma once

#include "table/index/rules/term.h"

#include <unicode/uset.h>

/* UnicodeSet patterns for what ICU's regular expressions mean by \w and \v. */
#define WORD_CHARACTERS "[[:Alphabetic:][:M:][:Nd:][:Pc:]\\u200C\\u200D]"
#define LINE_BREAKS "[\\n-\\r\\u0085\\u2028\\u2029]"

/* The characters of a term that is a set, to be closed with uset_close. NULL if memory ran out, or
 * if a property does not exist; `*unknown` is then set to its name. */
USet *character_set_open(const Term *term, Slice *unknown);

/* Whether `character` is among WORD_CHARACTERS. */
bool character_is_in_word(int32_t character);

static inline bool character_breaks_line(int32_t character) {
    return (character >= '\n' && character <= '\r') || character == 0x85 || character == 0x2028 ||
           character == 0x2029;
}

enum { MAX_FOLDED = 3 };

/* Fills `folded` with the full case folding of `character`, and returns its length. */
size_t character_fold(int32_t character, int32_t folded[MAX_FOLDED]);
