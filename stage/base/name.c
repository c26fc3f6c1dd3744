#include "base/name.h"

#include "base/text.h"

#include <libxml/chvalid.h>

typedef struct {
    int32_t first, last;
} Range;

/* Productions 4 and 4a of XML 1.0, fifth edition, without the colon. */
static const Range starting[] = {
    {'a', 'z'},       {'A', 'Z'},       {'_', '_'},       {0xC0, 0xD6},     {0xD8, 0xF6},
    {0xF8, 0x2FF},    {0x370, 0x37D},   {0x37F, 0x1FFF},  {0x200C, 0x200D}, {0x2070, 0x218F},
    {0x2C00, 0x2FEF}, {0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF}};
static const Range following[] = {
    {'-', '.'}, {'0', '9'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040}};

const unsigned char name_ascii_kinds[256] = {['-'] = 1,         ['.'] = 1, ['0' ... '9'] = 1,
                                             ['A' ... 'Z'] = 2, ['_'] = 2, ['a' ... 'z'] = 2};

static bool within(int32_t character, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (character >= ranges[i].first && character <= ranges[i].last)
            return true;
    return false;
}

static bool allowed(int32_t character, bool first) {
    return within(character, starting, COUNT_OF(starting)) ||
           (!first && within(character, following, COUNT_OF(following)));
}

size_t name_length(Slice text) {
    size_t length = 0, next = 0;
    while (next < text.size && allowed(text_next(text, &next), length == 0))
        length = next;
    return length;
}

Slice name_prefix(Slice name) {
    const char *colon = memchr(name.data, ':', name.size);
    return slice_between(name.data, colon ? colon : name.data);
}

Slice name_local(Slice name) {
    size_t prefix = name_prefix(name).size;
    return prefix ? slice_from(name, prefix + 1) : name;
}

bool name_is_qualified(Slice name) {
    Slice prefix = name_prefix(name);
    return name_is_plain(name_local(name)) && (prefix.size == 0 || name_is_plain(prefix));
}

static bool is_portable(int32_t character, bool first) {
    if (character < 0x80)
        return allowed(character, first);
    unsigned point = (unsigned)character;
    return xmlIsBaseChar(point) || xmlIsIdeographic(point) ||
           (!first && (xmlIsDigit(point) || xmlIsCombining(point) || xmlIsExtender(point)));
}

bool name_is_portable(Slice name) {
    for (size_t at = 0; at < name.size;) {
        bool first = at == 0 || name.data[at - 1] == ':';
        int32_t character = text_next(name, &at);
        if (character != ':' && !is_portable(character, first))
            return false;
    }
    return name_is_qualified(name);
}

void name_add_from_label(Buffer *out, Slice label) {
    bool padded = label.size == 0 || is_digit(label.data[0]) || slice_is(label, "xmlns") ||
                  slice_starts(label, SLICE("xmlns:"));
    if (padded)
        buffer_add_byte(out, '_');
    for (size_t at = 0; at < label.size;) {
        bool first = at == 0 && !padded;
        int32_t character = text_next(label, &at);
        text_add_character(out, is_portable(character, first) ? character : '_');
    }
}
