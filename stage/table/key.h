/* The form in which keys are compared, the same for tables and documents. */
#pragma once

#include "base/text.h"

/* Whether NFC surely leaves `text` alone: every character that it changes is U+0300 or above. */
static inline bool key_is_composed(Slice text) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] >= 0xCC)
            return false;
    return true;
}

/* Returns the key that `text` stands for: a part of it, or else the contents of `scratch`, whose
 * `failed` the caller checks. It is empty if it can match nothing, as when it must be longer than
 * `longest`. */
Slice key_of(Slice text, size_t longest, Buffer *scratch);
