/* One stored row: a uthash handle, and then the key and values, packed end to end. */
#pragma once

#include "base/buffer.h"
#include "source/source.h"

#include <stdint.h>

/* A file that uses uthash's macros sets them up before it includes this. */
#include <uthash.h>

typedef struct Row {
    union {
        UT_hash_handle hh; /* while it is in the index */
        struct {           /* while it waits to be, or shares its key with other rows */
            struct Row *next;
            RowPlace place;
            unsigned hash;
        } loose;
    };
    /* The key and then each value, every one with its size in front. */
    unsigned char fields[];
} Row;

/* A size takes seven bits a byte, low bits first. */
enum { MORE_BITS = 0x80, MAX_SIZE_BYTES = 10 };

static inline size_t field_room(size_t size) {
    size_t room = size + 1;
    for (; size >= MORE_BITS; size >>= 7)
        room++;
    return room;
}

__attribute__((always_inline)) static inline unsigned char *field_put(unsigned char *at,
                                                                      Slice field) {
    size_t size = field.size;
    for (; size >= MORE_BITS; size >>= 7)
        *at++ = (unsigned char)(size | MORE_BITS);
    *at++ = (unsigned char)size;
    return field.size ? (unsigned char *)copy_with_slack((char *)at, field) : at;
}

/* Appends a row's fields, each of which must be followed by SLACK bytes. */
static inline void row_pack(Buffer *out, Slice key, const Slice *values, size_t count) {
    for (size_t i = 0; i <= count; i++) {
        Slice field = i ? values[i - 1] : key;
        unsigned char *room = (unsigned char *)buffer_room(out, field_room(field.size));
        out->size += room ? (size_t)(field_put(room, field) - room) : 0;
    }
}

static inline Slice field_at(const void *start) {
    const unsigned char *at = start;
    if (*at < MORE_BITS)
        return (Slice){(const char *)at + 1, *at};
    size_t size = 0;
    unsigned shift = 0;
    for (; *at & MORE_BITS; shift += 7)
        size |= (size_t)(*at++ & ~MORE_BITS) << shift;
    size |= (size_t)*at << shift;
    return (Slice){(const char *)at + 1, size};
}

static inline Slice row_key(const Row *row) {
    return field_at(row->fields);
}

/* Fills `values` with the row's first `count` values. */
static inline void row_values(const Row *row, Slice *values, size_t count) {
    Slice field = row_key(row);
    for (size_t i = 0; i < count; i++)
        values[i] = field = field_at(slice_end(field));
}

/* The rows that have one key, in table order. Both are NULL for a miss. */
typedef struct {
    const Row *first, *last;
} Rows;

/* The row after `row` in `rows`, or NULL. */
static inline const Row *rows_next(Rows rows, const Row *row) {
    return row == rows.last ? NULL : row->loose.next;
}
