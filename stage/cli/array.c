#include "array.h"

#include "quit.h"

#include <stdlib.h>
#include <string.h>

enum { WORTH_KEEPING = 4 << 20 };

void array_add(Array *array, const void *bytes, size_t size) {
    if (size == 0)
        return;
    if (size > array->capacity - array->size) {
        array->capacity = array->size + (size > array->size ? size : array->size);
        array->data = allocated(realloc(array->data, array->capacity));
    }
    memcpy((char *)array->data + array->size, bytes, size);
    array->size += size;
}

void array_clear(Array *array) {
    if (array->capacity > WORTH_KEEPING)
        array_free(array);
    array->size = 0;
}

void array_free(Array *array) {
    free(array->data);
    *array = (Array){0};
}
