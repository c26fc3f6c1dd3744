#include "enrich/write/lenient_gaps.h"

#include "base/text.h"

static bool is_high(char byte) {
    return (unsigned char)byte >= 0x80;
}

static bool continues_reference(char byte) {
    return is_high(byte) || is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           (byte && strchr("#_:.-", byte));
}

void text_end_follow(TextEnd *text, const Window *window, size_t end) {
    if (window->document->format != FORMAT_LENIENT)
        return;
    /* Other threads have read the bytes between, which end in a tag. */
    if (text->offset < window->base)
        *text = (TextEnd){.offset = window->base};
    end = smaller(end, window_end(window));
    if (end <= text->offset)
        return;
    size_t start = end;
    while (start > text->offset && continues_reference(*window_at(window, start - 1)))
        start--;
    if (start > text->offset)
        text->in_reference = *window_at(window, start - 1) == '&';
    text->in_high_byte = is_high(*window_at(window, end - 1));
    text->offset = end;
}

Slice lenient_gap_fill(TextEnd *text, const Window *window, size_t end) {
    text->offset = end;
    if (!text_end_is_open(text) || end == window_end(window))
        return SLICE("");
    char next = *window_at(window, end);
    bool makes_reference = text->in_reference && (next == ';' || continues_reference(next));
    bool makes_character = text->in_high_byte && U8_IS_TRAIL(next);
    if (!makes_reference && !makes_character)
        return SLICE("");
    *text = (TextEnd){.offset = end};
    return SLICE("<!---->");
}
