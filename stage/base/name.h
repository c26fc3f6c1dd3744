/* Recognising, splitting and making XML names. */
#pragma once

#include "base/buffer.h"

#include <endian.h>
#include <stdint.h>

/* For each byte: 2 if it is an ASCII character that may start a name, 1 if it may only
 * continue a name, and otherwise 0. */
extern const unsigned char name_ascii_kinds[256];

static inline bool name_starts_ascii(char byte) {
    return name_ascii_kinds[(unsigned char)byte] == 2;
}

static inline bool name_continues_ascii(char byte) {
    return name_ascii_kinds[(unsigned char)byte];
}

/* Skips the ASCII start of a name without a colon. Some other byte must follow the name, and eight
 * bytes must be readable at `at`: the leading letters among those eight are skipped in one step. */
static inline const char *name_skip_ascii(const char *at) {
    const uint64_t each = 0x0101010101010101;
    uint64_t eight;
    memcpy(&eight, at, sizeof eight);
    uint64_t lower = le64toh(eight) | 0x20 * each;
    uint64_t others = (lower | (lower - 'a' * each) | (lower + (0x7F - 'z') * each)) & 0x80 * each;
    const char *start = at;
    at += __builtin_ctzll(others | (uint64_t)1 << 63) / 8;
    if (at > start || *at == '_')
        while (name_continues_ascii(*at))
            at++;
    return at;
}

/* The length of the name without a colon that `text` starts with; 0 if there is none. */
size_t name_length(Slice text);

static inline bool name_is_plain(Slice name) {
    return name.size && name_length(name) == name.size;
}

/* Whether `name` is `local` or `prefix:local`. */
bool name_is_qualified(Slice name);

/* The parts before and after the colon. The prefix is empty if there is none. */
Slice name_prefix(Slice name);
Slice name_local(Slice name);

/* Whether a qualified name also suits parsers that keep to the fourth edition of XML 1.0, as expat
 * and Java's do. */
bool name_is_portable(Slice name);

/* Appends a portable name with no prefix, as near to `label` as possible. */
void name_add_from_label(Buffer *out, Slice label);
