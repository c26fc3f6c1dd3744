/* Copying the stretches of ASCII that make up most documents, whatever their encoding. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* Copies the ASCII that `text` starts with, and returns its size. Any of the `text.size` bytes at
 * `out` may be overwritten. */
static inline size_t ascii_copy(Slice text, char *out) {
    uint64_t words[2];
    size_t done = 0;
    while (text.size >= sizeof words && done < text.size) {
        /* The last step overlaps the one before it. */
        size_t at = smaller(done, text.size - sizeof words);
        memcpy(words, text.data + at, sizeof words);
        memcpy(out + at, words, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080U)
            break;
        done = at + sizeof words;
    }
    for (; done < text.size && (signed char)text.data[done] >= 0; done++)
        out[done] = text.data[done];
    return done;
}
