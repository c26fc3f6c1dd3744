#include "xml/window.h"

void window_reset(Window *window) {
    buffer_clear(&window->bytes);
    window->base = window->column = window->counted = window->line_ends = 0;
}

bool window_add(Window *window, Slice bytes) {
    char *room = buffer_room(&window->bytes, bytes.size + WINDOW_PADDING);
    if (!room)
        return FAIL_MEMORY(window->document->error);
    memcpy(room, bytes.data, bytes.size);
    memset(room + bytes.size, 0, WINDOW_PADDING);
    window->bytes.size += bytes.size;
    return true;
}

size_t window_line(Window *window, size_t offset) {
    if (offset >= window->counted)
        window->line_ends += slice_count(window_between(window, window->counted, offset), '\n');
    else
        window->line_ends -= slice_count(window_between(window, offset, window->counted), '\n');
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
