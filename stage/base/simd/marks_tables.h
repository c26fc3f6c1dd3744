/* The rules of marks_portable.c about a byte and the one before it, as three tables indexed by
 * halves of those bytes. A pair breaks a rule if that rule's bit is set in all three entries. */
#pragma once

#include "base/simd/marks.h"

enum {
    BAD_LEAD = 1 << 0,   /* C0 or C1, then anything */
    LONG_THREE = 1 << 1, /* E0, then 80..9F */
    SURROGATE = 1 << 2,  /* ED, then A0..BF */
    LONG_FOUR = 1 << 3,  /* F0, then 80..8F */
    PAST_END = 1 << 4,   /* F4, then 90..BF */
    NO_LEAD = 1 << 5,    /* F5..FF, then anything */
    ALWAYS = BAD_LEAD | NO_LEAD
};

#define BY_PREVIOUS_HIGH                                                                           \
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, BAD_LEAD, 0, LONG_THREE | SURROGATE,                       \
        LONG_FOUR | PAST_END | NO_LEAD

#define BY_PREVIOUS_LOW                                                                            \
    BAD_LEAD | LONG_THREE | LONG_FOUR, BAD_LEAD, 0, 0, PAST_END, NO_LEAD, NO_LEAD, NO_LEAD,        \
        NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD | SURROGATE, NO_LEAD, NO_LEAD

#define BY_OWN_HIGH                                                                                \
    ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS,                                \
        ALWAYS | LONG_THREE | LONG_FOUR, ALWAYS | LONG_THREE | PAST_END,                           \
        ALWAYS | SURROGATE | PAST_END, ALWAYS | SURROGATE | PAST_END, ALWAYS, ALWAYS, ALWAYS,      \
        ALWAYS

/* These two are indexed by a byte's low half, and give back just the bytes that they list. */
#define VALUE_STOPS -1, -1, '"', -1, -1, -1, '&', '\'', -1, '\t', '\n', -1, '<', '\r', -1, -1
#define TEXT_STOPS -1, -1, -1, -1, -1, -1, '&', -1, -1, -1, -1, -1, '<', ']', -1, -1

/* Whether a block's UTF-8 needs checking, given the bytes above ASCII in it and in the one before.
 * Collecting these first, and then visiting them, spares a branch that cannot be predicted. */
static inline uint64_t needs_check(uint64_t high, uint64_t high_before) {
    return (high | high_before >> (BLOCK - LOOK_BEHIND)) != 0;
}
