/* Turning a target and its values into edits. */
#pragma once

#include "pipeline/join.h"
#include "xml/codec.h"
#include "xml/found.h"
#include "xml/splice.h"

/* One join's, in one run. Set the first five fields. */
typedef struct {
    const Join *join;
    Window *window;
    const Codec *codec;
    const Warnings *warnings;
    EditList *edits;

    /* For each output: its value for the target at hand, which the caller fills; and the element
     * that it was last written on. */
    Slice *values;
    size_t *written_on;
    Buffer scratch;
} Writer;

/* False if memory ran out. Free the writer either way. */
bool writer_init(Writer *writer);
void writer_reset(Writer *writer);
void writer_free(Writer *writer);

/* Writes `values` as attributes of `element`, and leaves them undefined. */
bool write_attributes(Writer *writer, const Element *element);
