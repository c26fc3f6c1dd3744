/* The Window holds the part of a document that is still needed, in UTF-8, and knows its lines.
 * Offsets count from the document's start. */
#pragma once

#include "base/buffer.h"
#include "document/document.h"

typedef struct {
    const Document *document;
    Buffer bytes;
    size_t base;          /* the offset of the first byte held */
    size_t column;        /* characters of its line that come before that byte */
    bool after_cr;        /* whether the byte before that one is a CR */
    bool is_table;        /* the bytes are a table's, to which --input-encoding does not apply */
    bool has_stray_bytes; /* lenient reading may have passed some, and each is a column */
    /* Lines are counted only when asked for, onwards from the last answer. */
    size_t counted, line_ends;
} Window;

/* This many zero bytes follow the end, so that readers may look past it. */
enum { WINDOW_PADDING = 128 };

void window_reset(Window *window);
/* Appends `bytes`. They are not copied if they are already in place, as reader_room arranges. */
bool window_add(Window *window, Slice bytes);

/* Bytes before `offset` will not be asked for again. */
void window_release(Window *window, size_t offset);

/* What some bytes add to a window's counts. */
typedef struct {
    size_t size, line_ends;
    size_t column; /* the characters after their last line end */
    bool has_stray_bytes;
} WindowAdvance;

/* Releases all, and moves past bytes that are never added. They end in a CR if the last ones did.
 */
void window_skip(Window *window, WindowAdvance advance);

/* Whether the byte before `offset` is a CR. */
bool window_follows_cr(const Window *window, size_t offset);

static inline size_t window_end(const Window *window) {
    return window->base + window->bytes.size;
}

/* Pointers are valid until bytes are next added or released. */
static inline const char *window_at(const Window *window, size_t offset) {
    return window->bytes.data + (offset - window->base);
}

static inline size_t window_offset(const Window *window, const char *at) {
    return window->base + (size_t)(at - window->bytes.data);
}

static inline Slice window_between(const Window *window, size_t start, size_t end) {
    return (Slice){window_at(window, start), end - start};
}

typedef struct {
    char text[128];
} EncodingAdvice;

/* What to tell someone whose bytes are not in the encoding that they are read in. */
EncodingAdvice window_encoding_advice(const Window *window);

/* A line ends at LF, CR LF or CR. */
size_t window_line(Window *window, size_t offset);

/* The document's name, with the line and column of `offset` or of the nearest byte held. */
Place window_place(Window *window, size_t offset);
