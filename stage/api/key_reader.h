/* Turns a HitLog's lines of JSON into calls of an xmlenrich_key_fn. Keys travel as those lines
 * through passes, threads and spools, so both kinds of callback get the same keys. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

typedef struct {
    xmlenrich_key_fn *callback; /* may be NULL, if the reader is not used */
    void *context;
    Error *error;
    Buffer line, texts;
    VECTOR(const char *) parts, names, values;
} KeyReader;

/* `reader` is zeroed, or has been used before. */
void key_reader_aim(KeyReader *reader, xmlenrich_key_fn *callback, void *context, Error *error);

/* A Sink's function, whose context is a KeyReader. `lines` may end anywhere. */
bool key_reader_write(void *reader, Slice lines);
void key_reader_free(KeyReader *reader);
