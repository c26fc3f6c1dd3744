#include "document/window.h"

#include "base/malformed.h"
#include "document/untidy.h"

#include <stdio.h>
#include <unicode/utf8.h>

void window_reset(Window *window) {
    buffer_clear(&window->bytes);
    window->base = window->column = window->counted = window->line_ends = 0;
    window->after_cr = window->has_stray_bytes = false;
}

EncodingAdvice window_encoding_advice(const Window *window) {
    EncodingAdvice advice = {DECLARE_THE_ENCODING};
    if (!window->is_table)
        snprintf(advice.text, sizeof advice.text, "%s gives the document's real encoding",
                 SETTING("input-encoding"));
    return advice;
}

bool window_add(Window *window, Slice bytes) {
    char *room = buffer_room(&window->bytes, bytes.size + WINDOW_PADDING);
    if (!room)
        return FAIL_MEMORY(window->document->error);
    if (room != bytes.data)
        memcpy(room, bytes.data, bytes.size);
    memset(room + bytes.size, 0, WINDOW_PADDING);
    window->bytes.size += bytes.size;
    return true;
}

/* CR LF is counted at its CR, so that no count depends on bytes that are yet to come. */
static inline unsigned char ends_line(const char *at) {
    return (unsigned char)((at[0] == '\r') | ((at[0] == '\n') & (at[-1] != '\r')));
}

/* Every byte passes through here. Counting in lanes of one byte lets the compiler use vectors. The
 * byte before `text` is read too. */
__attribute__((always_inline)) static inline size_t count_in_lanes(Slice text) {
    enum { LANES = 64, ROUNDS = 255 };
    size_t count = 0;
    while (text.size >= LANES) {
        unsigned char lanes[LANES] = {0};
        for (size_t round = smaller(ROUNDS, text.size / LANES); round--;
             text = slice_from(text, LANES))
            for (size_t i = 0; i < LANES; i++)
                lanes[i] = (unsigned char)(lanes[i] + ends_line(text.data + i));
        for (size_t i = 0; i < LANES; i++)
            count += lanes[i];
    }
    for (size_t i = 0; i < text.size; i++)
        count += ends_line(text.data + i);
    return count;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static size_t count_with_avx2(Slice text) {
    return count_in_lanes(text);
}
#endif

static size_t count_past_first(Slice text) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return count_with_avx2(text);
#endif
    return count_in_lanes(text);
}

bool window_follows_cr(const Window *window, size_t offset) {
    return offset == window->base ? window->after_cr : *window_at(window, offset - 1) == '\r';
}

static size_t count_line_ends(const Window *window, size_t start, size_t end) {
    if (start == end)
        return 0;
    char first[] = {window_follows_cr(window, start) ? '\r' : ' ', *window_at(window, start)};
    return ends_line(first + 1) + count_past_first(window_between(window, start + 1, end));
}

size_t window_line(Window *window, size_t offset) {
    if (offset >= window->counted)
        window->line_ends += count_line_ends(window, window->counted, offset);
    else
        window->line_ends -= count_line_ends(window, offset, window->counted);
    window->counted = offset;
    return window->line_ends + 1;
}

static size_t characters_before(const Window *window, size_t offset) {
    const char *start = window->bytes.data, *end = window_at(window, offset);
    const char *line_end = memrchr(start, '\n', (size_t)(end - start));
    start = line_end ? line_end + 1 : start;
    const char *cr = memrchr(start, '\r', (size_t)(end - start));
    size_t count = line_end || cr ? 0 : window->column;
    start = cr ? cr + 1 : start;
    for (const char *at = start; at < end; at++)
        count += !U8_IS_TRAIL(*at);
    if (window->has_stray_bytes)
        count += untidy_count_stray_trails(slice_between(start, end));
    return count;
}

Place window_place(Window *window, size_t offset) {
    if (!window->bytes.data)
        return (Place){window->document->name, 1, 1};
    offset = smaller(larger(offset, window->base), window_end(window));
    return (Place){window->document->name, window_line(window, offset),
                   characters_before(window, offset) + 1};
}

void window_release(Window *window, size_t offset) {
    size_t size = offset - window->base;
    /* Waiting until as much goes as stays keeps the moving linear in all. */
    if (size == 0 || size < window->bytes.size / 2)
        return;
    window_line(window, offset);
    window->column = characters_before(window, offset);
    window->after_cr = window_follows_cr(window, offset);
    buffer_drop_front(&window->bytes, size);
    window->base = offset;
}

void window_skip(Window *window, WindowAdvance advance) {
    window_line(window, window_end(window));
    window_release(window, window_end(window));
    memset(window->bytes.data, 0, WINDOW_PADDING);
    window->counted = window->base += advance.size;
    window->line_ends += advance.line_ends;
    window->column = advance.column + (advance.line_ends ? 0 : window->column);
    window->has_stray_bytes |= advance.has_stray_bytes;
}
