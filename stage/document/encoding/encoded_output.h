/* Joins bytes that are copied from a document with new text, in an encoding other than UTF-8.
 *
 * Where the encoding has shift sequences, those that the joins need are added. Where bytes could
 * read otherwise beside new neighbours, the result is decoded again to see that they do not. */
#pragma once

#include "document/encoding/text_decoder.h"

typedef struct {
    Charset *charset;
    Buffer bytes;   /* the output that has not been taken */
    Buffer scratch; /* new text, as ICU encodes it */
    ShiftState input_state, output_state;

    bool is_checked; /* the rest is unused otherwise */
    TextDecoder checker;
    size_t checked;   /* how much of `bytes` has gone to `unchecked` */
    Buffer unchecked; /* output that `checker` is still to read */
    Buffer expected;  /* the text that `checker` is still to give */
} EncodedOutput;

/* Starts a document, which may hold invalid bytes if `forgives`. A zeroed EncodedOutput may be
 * reset. False if memory ran out. */
bool encoded_output_reset(EncodedOutput *output, Charset *charset, bool forgives);
void encoded_output_free(EncodedOutput *output);

/* Each byte of the input goes to one of these two, in order. `text` is how `bytes` read. */
void encoded_output_copy(EncodedOutput *output, Slice bytes, Slice text);
void encoded_output_skip(EncodedOutput *output, Slice bytes);

/* False if the encoding lacks a character of `text`. */
bool encoded_output_add(EncodedOutput *output, Slice text);

/* False if the output so far does not read as the texts that were given. */
bool encoded_output_check(EncodedOutput *output, bool last);

/* Whether memory ran out, in which case the functions above report nothing. */
bool encoded_output_failed(const EncodedOutput *output);

/* The output since the last call, which is valid until more is added. Check it first. */
Slice encoded_output_take(EncodedOutput *output);
