#include "xml/window.h"

void window_reset(Window *window) {
    buffer_clear(&window->bytes);
    window->base = window->column = window->counted = window->line_ends = 0;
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

/* Every byte passes through here. Counting in lanes of one byte lets the compiler use vectors. */
__attribute__((always_inline)) static inline size_t count_in_lanes(Slice text) {
    enum { LANES = 64, ROUNDS = 255 };
    size_t count = 0;
    while (text.size >= LANES) {
        unsigned char lanes[LANES] = {0};
        for (size_t round = smaller(ROUNDS, text.size / LANES); round--;
             text = slice_from(text, LANES))
            for (size_t i = 0; i < LANES; i++)
                lanes[i] = (unsigned char)(lanes[i] + (text.data[i] == '\n'));
        for (size_t i = 0; i < LANES; i++)
            count += lanes[i];
    }
    return count + slice_count(text, '\n');
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static size_t count_with_avx2(Slice text) {
    return count_in_lanes(text);
}
#endif

static size_t count_line_ends(Slice text) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return count_with_avx2(text);
#endif
    return count_in_lanes(text);
}

size_t window_line(Window *window, size_t offset) {
    if (offset >= window->counted)
        window->line_ends += count_line_ends(window_between(window, window->counted, offset));
    else
        window->line_ends -= count_line_ends(window_between(window, offset, window->counted));
    window->counted = offset;
    return window->line_ends + 1;
}

static size_t characters_before(const Window *window, size_t offset) {
    const char *start = window->bytes.data, *end = window_at(window, offset);
    const char *line_end = memrchr(start, '\n', (size_t)(end - start));
    size_t count = line_end ? 0 : window->column;
    for (const char *at = line_end ? line_end + 1 : start; at < end; at++)
        count += (*at & 0xC0) != 0x80;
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
    buffer_drop_front(&window->bytes, size);
    window->base = offset;
}
