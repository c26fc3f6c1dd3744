/* Numbers each distinct string of bytes, from 0 in the order of arrival. A zeroed Interner is
 * empty. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#include <stdint.h>

#define NOT_INTERNED UINT32_MAX

typedef VECTOR(uint32_t) Ids;

typedef struct {
    uint64_t seed; /* of the hash; set it before the first string is added */
    Buffer bytes;  /* the strings, end to end */
    Ids ends;      /* where each ends in `bytes` */
    uint32_t *slots;
    size_t slot_count;
} Interner;

/* The number of `string`, which is added if it is new. NOT_INTERNED if memory ran out. */
uint32_t interner_add(Interner *interner, Slice string);

/* The number of `string`, or NOT_INTERNED. */
uint32_t interner_find(const Interner *interner, Slice string);

/* Valid until the next string is added. */
static inline Slice interner_string(const Interner *interner, uint32_t id) {
    size_t start = id ? interner->ends.items[id - 1] : 0;
    return buffer_part(&interner->bytes, start, interner->ends.items[id] - start);
}

/* Leaves the interner empty, with its seed. */
void interner_free(Interner *interner);

/* The bytes of `count` numbers, as a string to intern. */
static inline Slice ids_as_string(const uint32_t *ids, size_t count) {
    return count ? (Slice){(const char *)ids, count * sizeof *ids} : SLICE("");
}

/* Sorts the numbers and drops those that repeat. */
void ids_sort(Ids *ids);
