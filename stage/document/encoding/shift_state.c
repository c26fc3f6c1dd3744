#include "document/encoding/shift_state.h"

enum { SHIFT_OUT = 0x0E, SHIFT_IN = 0x0F };

#define CHOOSE_ASCII "\033(B"
#define CHOOSE_JIS_ROMAN "\033(J"

ShiftState shift_state_init(ShiftStyle style) {
    return (ShiftState){.style = style, .sets = {CHOOSE_ASCII}};
}

/* ESC N and ESC O apply to one character, and so count as part of that character. */
static size_t escape_sequence_size(Slice bytes) {
    size_t size = 1;
    while (size < bytes.size && size < MAX_SHIFT_SIZE - 1 && bytes.data[size] >= '$' &&
           bytes.data[size] <= '/')
        size++;
    if (size == bytes.size)
        return SIZE_MAX;
    return size > 1 && bytes.data[size] >= '@' && bytes.data[size] <= 'Z' ? size + 1 : 0;
}

size_t shift_sequence_size(const ShiftState *state, Slice bytes) {
    char first = *bytes.data;
    if (state->style == SHIFTS_HZ) {
        if (first == '~' && bytes.size == 1)
            return SIZE_MAX;
        return first == '~' && (bytes.data[1] == '{' || bytes.data[1] == '}') ? 2 : 0;
    }
    if (state->style == SHIFTS_ISO_2022 && first == ESCAPE)
        return escape_sequence_size(bytes);
    return state->style != SHIFTS_NONE && (first == SHIFT_OUT || first == SHIFT_IN);
}

size_t shift_characters_size(const ShiftState *state, Slice bytes) {
    size_t at = 0;
    while (at < bytes.size) {
        if (state->style != SHIFTS_HZ && (unsigned char)bytes.data[at] > ESCAPE) {
            at++;
            continue;
        }
        size_t sequence = shift_sequence_size(state, slice_from(bytes, at));
        if (sequence && sequence != SIZE_MAX)
            return at;
        /* Only in HZ can a character's second byte look like the start of a sequence. */
        at += state->style == SHIFTS_HZ && (state->is_shifted_out || bytes.data[at] == '~') ? 2 : 1;
    }
    return bytes.size;
}

void shift_state_apply(ShiftState *state, Slice sequence) {
    if (*sequence.data != ESCAPE) {
        state->is_shifted_out = *sequence.data == SHIFT_OUT || slice_is(sequence, "~{");
        return;
    }
    /* The byte before the last names the set: ( ) * + and , - . / are G0 to G3, and $ is G0. */
    char selector = sequence.data[sequence.size - 2];
    if (selector == '$' || selector >= '(') {
        char *set = state->sets[selector & 3];
        memset(set, 0, MAX_SHIFT_SIZE);
        memcpy(set, sequence.data, sequence.size);
    }
}

static bool set_suits(const ShiftState *state, const ShiftState *wanted, size_t set) {
    return !*wanted->sets[set] || memcmp(state->sets[set], wanted->sets[set], MAX_SHIFT_SIZE) == 0;
}

bool shift_state_suits(const ShiftState *state, const ShiftState *wanted) {
    for (size_t set = 0; set < COUNT_OF(state->sets); set++)
        if (!set_suits(state, wanted, set))
            return false;
    return state->is_shifted_out == wanted->is_shifted_out;
}

void shift_state_change(ShiftState *state, const ShiftState *wanted, Buffer *out) {
    for (size_t set = 0; set < COUNT_OF(state->sets); set++) {
        if (set_suits(state, wanted, set))
            continue;
        memcpy(state->sets[set], wanted->sets[set], MAX_SHIFT_SIZE);
        buffer_add(out, (Slice){state->sets[set], strnlen(state->sets[set], MAX_SHIFT_SIZE)});
    }
    if (state->is_shifted_out == wanted->is_shifted_out)
        return;
    state->is_shifted_out = wanted->is_shifted_out;
    if (state->style == SHIFTS_HZ)
        buffer_add_text(out, state->is_shifted_out ? "~{" : "~}");
    else
        buffer_add_byte(out, state->is_shifted_out ? SHIFT_OUT : SHIFT_IN);
}

bool shift_state_is_ascii(const ShiftState *state) {
    return state->style == SHIFTS_ISO_2022 && !state->is_shifted_out &&
           (memcmp(state->sets[0], CHOOSE_ASCII, MAX_SHIFT_SIZE) == 0 ||
            memcmp(state->sets[0], CHOOSE_JIS_ROMAN, MAX_SHIFT_SIZE) == 0);
}
