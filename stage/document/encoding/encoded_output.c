#include "document/encoding/encoded_output.h"

bool encoded_output_reset(EncodedOutput *output, Charset *charset, bool forgives) {
    output->charset = charset;
    output->input_state = output->output_state = shift_state_init(charset->shifts);
    buffer_clear(&output->bytes);
    buffer_clear(&output->scratch);
    buffer_clear(&output->unchecked);
    buffer_clear(&output->expected);
    buffer_clear(&output->checker.text);
    output->checked = 0;
    /* An invalid byte may be the start of a code, which the next byte could come to complete. */
    output->is_checked =
        charset->kind == CHARSET_STATEFUL || (forgives && charset->kind != CHARSET_SINGLE_BYTE);
    return !output->is_checked || text_decoder_reset(&output->checker, charset, forgives);
}

void encoded_output_free(EncodedOutput *output) {
    text_decoder_free(&output->checker);
    buffer_free(&output->bytes);
    buffer_free(&output->scratch);
    buffer_free(&output->unchecked);
    buffer_free(&output->expected);
}

/* Takes the shift sequence that `*bytes` start with, if any, and applies it to `state`. */
static Slice take_sequence(ShiftState *state, Slice *bytes) {
    size_t size = shift_sequence_size(state, *bytes);
    Slice sequence = slice_head(*bytes, size == SIZE_MAX ? 0 : size);
    if (sequence.size)
        shift_state_apply(state, sequence);
    *bytes = slice_from(*bytes, sequence.size);
    return sequence;
}

/* Takes the characters up to the next shift sequence, and writes them in `state`. */
static void copy_characters(EncodedOutput *output, const ShiftState *state, Slice *bytes) {
    size_t size = shift_characters_size(state, *bytes);
    shift_state_change(&output->output_state, state, &output->bytes);
    buffer_add(&output->bytes, slice_head(*bytes, size));
    *bytes = slice_from(*bytes, size);
}

/* A sequence is left out only if an edit has already brought the output to where it leads. */
static void copy_with_shifts(EncodedOutput *output, Slice bytes) {
    ShiftState *input = &output->input_state;
    while (bytes.size) {
        ShiftState before = *input;
        Slice sequence = take_sequence(input, &bytes);
        if (sequence.size == 0) {
            copy_characters(output, input, &bytes);
        } else if (shift_state_suits(&before, input) ||
                   !shift_state_suits(&output->output_state, input)) {
            buffer_add(&output->bytes, sequence);
            shift_state_apply(&output->output_state, sequence);
        }
    }
}

void encoded_output_copy(EncodedOutput *output, Slice bytes, Slice text) {
    if (output->charset->shifts == SHIFTS_NONE)
        buffer_add(&output->bytes, bytes);
    else
        copy_with_shifts(output, bytes);
    if (output->is_checked)
        buffer_add(&output->expected, text);
}

void encoded_output_skip(EncodedOutput *output, Slice bytes) {
    while (output->charset->shifts != SHIFTS_NONE && bytes.size)
        if (take_sequence(&output->input_state, &bytes).size == 0)
            bytes = slice_from(bytes, shift_characters_size(&output->input_state, bytes));
}

bool encoded_output_add(EncodedOutput *output, Slice text) {
    Charset *charset = output->charset;
    if (output->is_checked)
        buffer_add(&output->expected, text);
    if (text.size == 0)
        return true;
    if (charset->shifts == SHIFTS_NONE)
        return charset_encode(charset, text, &output->bytes);
    output->scratch.size = 0;
    if (!charset_encode(charset, text, &output->scratch))
        return false;
    /* ICU starts from the initial state and returns to it, but the output may need neither. */
    ShiftState state = shift_state_init(charset->shifts);
    for (Slice bytes = buffer_slice(&output->scratch); bytes.size;)
        if (take_sequence(&state, &bytes).size == 0)
            copy_characters(output, &state, &bytes);
    return true;
}

bool encoded_output_failed(const EncodedOutput *output) {
    return output->bytes.failed || output->scratch.failed || output->unchecked.failed ||
           output->expected.failed || output->checker.text.failed;
}

bool encoded_output_check(EncodedOutput *output, bool last) {
    if (!output->is_checked)
        return true;
    Buffer *found = &output->checker.text, *expected = &output->expected;
    buffer_add(&output->unchecked, slice_from(buffer_slice(&output->bytes), output->checked));
    output->checked = output->bytes.size;
    Slice unread = buffer_slice(&output->unchecked);
    output->checker.runs.count = 0;
    bool valid = text_decoder_run(&output->checker, &unread, last);
    if (encoded_output_failed(output))
        return true;
    bool agrees = valid && slice_starts(buffer_slice(expected), buffer_slice(found));
    if (!agrees)
        return false;
    buffer_drop_front(&output->unchecked, output->unchecked.size - unread.size);
    buffer_drop_front(expected, found->size);
    found->size = 0;
    /* Text can lag behind its bytes by a code or two. More means that bytes are being swallowed. */
    enum { MAX_LAG = 1024 };
    return expected->size <= (last ? 0 : MAX_LAG);
}

Slice encoded_output_take(EncodedOutput *output) {
    Slice bytes = buffer_slice(&output->bytes);
    output->bytes.size = output->checked = 0;
    return bytes;
}
