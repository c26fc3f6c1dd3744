/* Sorting many keys by their bytes. */
#pragma once

#include "base/vector.h"

#include <stdint.h>

/* The first eight bytes of `key`, padded with zeros, as a number that sorts as they do. */
static inline uint64_t key_head(Slice key) {
    uint64_t head = 0;
    for (size_t i = 0; i < smaller(key.size, sizeof head); i++)
        head |= (uint64_t)(unsigned char)key.data[i] << (56 - 8 * i);
    return head;
}

/* Sorts as slice_compare does. False if memory ran out. */
bool keys_sort(Slices *keys);
