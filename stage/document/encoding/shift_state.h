/* In a stateful encoding, shift sequences choose the character set that the next bytes are in. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum {
    SHIFTS_NONE,     /* the encoding has no state, or none that is followed here */
    SHIFTS_ISO_2022, /* escape sequences, SO and SI */
    SHIFTS_EBCDIC,   /* SO and SI */
    SHIFTS_HZ        /* ~{ and ~} */
} ShiftStyle;

enum { ESCAPE = 0x1B, MAX_SHIFT_SIZE = 4 };

typedef struct {
    ShiftStyle style;
    char sets[4][MAX_SHIFT_SIZE]; /* the escape sequence that chose each of G0 to G3, or zeros */
    bool is_shifted_out;
} ShiftState;

/* The state in which a document starts. */
ShiftState shift_state_init(ShiftStyle style);

/* The size of the shift sequence that `bytes` start with: 0 if there is none, and SIZE_MAX if
 * `bytes` end before that can be told. `bytes` must not start inside a character. */
size_t shift_sequence_size(const ShiftState *state, Slice bytes);

/* How many bytes come before the next shift sequence. */
size_t shift_characters_size(const ShiftState *state, Slice bytes);

void shift_state_apply(ShiftState *state, Slice sequence);

/* Whether bytes that were meant for `wanted` read the same in `state`. */
bool shift_state_suits(const ShiftState *state, const ShiftState *wanted);

/* Appends the sequences that make `state` suit `wanted`, and applies them. */
void shift_state_change(ShiftState *state, const ShiftState *wanted, Buffer *out);

/* Whether letters, digits and the signs of markup are now the bytes of ASCII. */
bool shift_state_is_ascii(const ShiftState *state);
