#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

bool buffer_grow(Buffer *buffer, size_t more) {
    size_t capacity =
        larger(buffer->size + more + 1, larger(buffer->capacity + growth_of(buffer->capacity), 64));
    char *data = more < SIZE_MAX / 4 ? realloc(buffer->data, capacity + SLACK) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_room(buffer, size);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

void buffer_add_listed(Buffer *buffer, Slice item) {
    if (buffer->size)
        buffer_add(buffer, SLICE(", "));
    buffer_add(buffer, item);
}

const char *buffer_text(Buffer *buffer) {
    char *end = buffer_room(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return buffer->data;
}

void buffer_drop_front(Buffer *buffer, size_t size) {
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
