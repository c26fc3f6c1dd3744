/* Where a stream of bytes goes next. */
#pragma once

#include "base/slice.h"

/* `write` returns false once it has filled the Error that its owner was given. */
typedef struct {
    bool (*write)(void *context, Slice bytes);
    void *context;
} Sink;

static inline bool sink_write(Sink sink, Slice bytes) {
    return bytes.size == 0 || sink.write(sink.context, bytes);
}
