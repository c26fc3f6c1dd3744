/* A growing run of bytes, or of items of one type. Zeroed, it is empty. */
#pragma once

#include <stddef.h>

typedef struct {
    void *data;
    size_t size, capacity; /* in bytes */
} Array;

#define ARRAY_COUNT(array, type) ((array).size / sizeof(type))

/* Ends the program if memory runs out. */
void array_add(Array *array, const void *bytes, size_t size);

/* Empties it, and keeps its memory unless that is a lot. */
void array_clear(Array *array);

void array_free(Array *array);
