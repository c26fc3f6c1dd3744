#include "document/indentation.h"

#include "base/text.h"

static const char cdata_end[] = "]]>";

static char byte_before(const Window *window, size_t offset) {
    return (char)(offset > window->base ? *window_at(window, offset - 1) : '\0');
}

size_t indentation_start(const Window *window, size_t least, size_t offset) {
    least = larger(least, offset - smaller(offset, MAX_INDENTATION));
    while (offset > least && is_xml_space(byte_before(window, offset)))
        offset--;
    return offset;
}

Slice indentation_line(const Window *window, size_t offset) {
    size_t start = indentation_start(window, 0, offset);
    for (size_t at = offset; at > start; at--) {
        char byte = byte_before(window, at);
        if (byte == '\n' && at - 1 > start && byte_before(window, at - 1) == '\r')
            return window_between(window, at - 2, offset);
        if (byte == '\n' || byte == '\r')
            return window_between(window, at - 1, offset);
    }
    return SLICE("");
}

Slice indentation_of_line(Slice line) {
    return slice_from(line, slice_starts(line, SLICE("\r\n")) ? 2 : smaller(line.size, 1));
}

bool indentation_follows_text(const Window *window, size_t offset) {
    char last = byte_before(window, offset);
    if (last != '>')
        return !is_xml_space(last);
    return byte_before(window, offset - 1) == ']' && byte_before(window, offset - 2) == ']';
}

size_t indentation_oldest_needed(const Window *window, size_t offset) {
    size_t least = offset - smaller(offset, MAX_INDENTATION + strlen(cdata_end));
    for (char byte; offset > least && (byte = byte_before(window, offset)); offset--)
        if (!is_xml_space(byte) && !strchr(cdata_end, byte))
            break;
    return offset;
}
