/* Bytes that grow at the end. A zeroed Buffer is empty.
 *
 * Running out of memory sets `failed`, which stays set until it is cleared. Append freely, then
 * check it once before trusting the contents. */
#pragma once

#include "base/slice.h"

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} Buffer;

__attribute__((cold, noinline)) bool buffer_grow(Buffer *buffer, size_t more);

/* Makes room for `more` bytes and returns where they go, or NULL. The caller adds to `size`. */
static inline char *buffer_room(Buffer *buffer, size_t more) {
    if (buffer->capacity - buffer->size <= more && !buffer_grow(buffer, more))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void buffer_add(Buffer *buffer, Slice bytes) {
    char *room = buffer_room(buffer, bytes.size);
    if (room) {
        memcpy(room, bytes.data, bytes.size);
        buffer->size += bytes.size;
    }
}

static inline void buffer_add_byte(Buffer *buffer, char byte) {
    buffer_add(buffer, (Slice){&byte, 1});
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, slice_of(text));
}

/* Valid until the buffer next grows. */
static inline Slice buffer_slice(const Buffer *buffer) {
    return (Slice){buffer->data ? buffer->data : "", buffer->size};
}

static inline Slice buffer_part(const Buffer *buffer, size_t start, size_t size) {
    return (Slice){buffer_slice(buffer).data + start, size};
}

/* Empties the buffer and forgets a failure, but keeps its memory. */
static inline void buffer_clear(Buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

__attribute__((format(printf, 2, 3))) void buffer_format(Buffer *buffer, const char *format, ...);

/* Adds `item` to a list for people to read, after a comma unless it is the first. */
void buffer_add_listed(Buffer *buffer, Slice item);

/* The contents with a NUL after them; "" if memory ran out. */
const char *buffer_text(Buffer *buffer);

void buffer_drop_front(Buffer *buffer, size_t size);
void buffer_free(Buffer *buffer);
