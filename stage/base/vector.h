/* Typed arrays that grow at the end. A zeroed vector is empty; free(vector.items) releases it. */
#pragma once

#include "base/slice.h"

#include <stdlib.h>

#define VECTOR(Type)                                                                               \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VECTOR(Slice) Slices;

/* Appends a value (the remaining arguments); false if memory ran out. Items may move. */
#define VECTOR_ADD(vector, ...)                                                                    \
    (VECTOR_RESERVE(vector, 1) &&                                                                  \
     ((vector).items[(vector).count] = (__VA_ARGS__), ++(vector).count))

/* Makes room for `more` items; false if memory ran out. Items may move. */
#define VECTOR_RESERVE(vector, more)                                                               \
    ((vector).capacity - (vector).count >= (more) ||                                               \
     vector_grow(&(vector).items, &(vector).capacity, (vector).count + (more),                     \
                 sizeof(__typeof__(*(vector).items))))

#define VECTOR_LAST(vector) ((vector).items[(vector).count - 1])

/* Loops with `item` pointing at each element. The vector must not grow meanwhile. */
#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector).items) *item = (vector).items;                                       \
         item && item != (vector).items + (vector).count; item++)

/* For the macros above; `items` is the address of the vector's pointer. */
__attribute__((cold, noinline)) bool vector_grow(void *items, size_t *capacity, size_t needed,
                                                 size_t item_size);
