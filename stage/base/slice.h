/* Borrowed bytes with a length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

_Static_assert(sizeof(size_t) >= 8, "offsets into documents of any size are kept in size_t");

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* `data` is never NULL, except where a function says that NULL means "none". */
typedef struct {
    const char *data;
    size_t size;
} Slice;

#define SLICE(literal) ((Slice){"" literal, sizeof(literal) - 1})

/* The arguments of "%.*s", cut to what a message can carry. */
#define SHOWN(slice) (int)((slice).size < 200 ? (slice).size : 200), (slice).data

static inline Slice slice_of(const char *text) {
    return (Slice){text, strlen(text)};
}

static inline Slice slice_between(const char *start, const char *end) {
    return (Slice){start, (size_t)(end - start)};
}

static inline const char *slice_end(Slice slice) {
    return slice.data + slice.size;
}

static inline Slice slice_from(Slice slice, size_t start) {
    return (Slice){slice.data + start, slice.size - start};
}

/* The first `size` bytes, or all if there are fewer. */
static inline Slice slice_head(Slice slice, size_t size) {
    return (Slice){slice.data, slice.size < size ? slice.size : size};
}

/* Compares the first and the last `width` bytes, which is all of them if `size` <= 2 * `width`. */
static inline bool same_ends(const char *a, const char *b, size_t size, size_t width) {
    return memcmp(a, b, width) == 0 && memcmp(a + size - width, b + size - width, width) == 0;
}

/* Compares short slices inline: most names and keys are too short to be worth a call to memcmp. */
__attribute__((always_inline)) static inline bool slice_equal(Slice a, Slice b) {
    if (a.size != b.size)
        return false;
    if (a.size < 2)
        return a.size == 0 || *a.data == *b.data;
    if (a.size < 4)
        return same_ends(a.data, b.data, a.size, 2);
    if (a.size <= 8)
        return same_ends(a.data, b.data, a.size, 4);
    return a.size <= 16 ? same_ends(a.data, b.data, a.size, 8)
                        : memcmp(a.data, b.data, a.size) == 0;
}

/* Orders by bytes, as strcmp does. */
static inline int slice_compare(Slice a, Slice b) {
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* slice_compare, for qsort and bsearch. */
static inline int slices_in_order(const void *a, const void *b) {
    return slice_compare(*(const Slice *)a, *(const Slice *)b);
}

static inline bool slice_is(Slice slice, const char *text) {
    return slice_equal(slice, slice_of(text));
}

/* Ignores the case of ASCII letters only, whatever the locale. */
static inline bool slice_equal_caseless(Slice a, Slice b) {
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++) {
        int lower = a.data[i] | 0x20;
        bool letter = lower >= 'a' && lower <= 'z';
        if (letter ? lower != (b.data[i] | 0x20) : a.data[i] != b.data[i])
            return false;
    }
    return true;
}

static inline bool slice_starts(Slice slice, Slice prefix) {
    return slice_equal(slice_head(slice, prefix.size), prefix);
}

static inline bool slice_starts_caseless(Slice slice, Slice prefix) {
    return slice_equal_caseless(slice_head(slice, prefix.size), prefix);
}

/* Whether `word` is in `list`, which has a space after each word. Case is ignored. */
static inline bool slice_is_among(Slice word, const char *list) {
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if (slice_equal_caseless(word, slice_between(list, end)))
            return true;
    return false;
}

/* Where `part` first stands, or NULL. */
static inline const char *slice_find(Slice slice, Slice part) {
    return memmem(slice.data, slice.size, part.data, part.size);
}

static inline size_t slice_count(Slice slice, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < slice.size; i++)
        count += slice.data[i] == byte;
    return count;
}

/* SLACK bytes may be read past the end of anything in a Buffer or an Arena, and written past the
 * room that buffer_room gives. That lets short texts be handled in whole chunks, with no branch on
 * their exact size, which is the costly part of a short memcpy. */
enum { SLACK = 32 };

/* Both `to` and `from` must have SLACK bytes after them. Returns where the copy ends. */
static inline char *copy_with_slack(char *to, Slice from) {
    enum { LONG = 16 * SLACK };
    if (from.size > LONG)
        return mempcpy(to, from.data, from.size);
    size_t at = 0;
    do
        memcpy(to + at, from.data + at, SLACK);
    while ((at += SLACK) < from.size);
    return to + from.size;
}

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

/* What to add to a full allocation of `size` bytes. A large one is moved without copying, so it can
 * grow in smaller steps, and reserves little that a limit on memory has not counted. */
static inline size_t growth_of(size_t size) {
    return size < (32 << 20) ? size : size / 4;
}
