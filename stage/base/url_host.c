#include "base/url_host.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <unicode/uidna.h>

/* Enough for a name of DNS's 253 characters, each written as the escapes of four bytes. */
enum { MAX_HOST_SIZE = 4096 };

/* 16 or more if `byte` is not a hexadecimal digit. */
static unsigned hex_value(char byte) {
    if (is_digit(byte))
        return (unsigned)(byte - '0');
    return (byte | 0x20) >= 'a' ? (unsigned)((byte | 0x20) - 'a' + 10) : 16;
}

bool url_read_escape(Slice text, char *byte) {
    if (text.size < 3 || text.data[0] != '%')
        return false;
    unsigned high = hex_value(text.data[1]), low = hex_value(text.data[2]);
    if (high >= 16 || low >= 16)
        return false;
    *byte = (char)(high << 4 | low);
    return true;
}

static bool is_forbidden(char byte) {
    static const bool forbidden[256] = {
        [0] = true,    [' '] = true, ['#'] = true, ['/'] = true, [':'] = true,
        ['<'] = true,  ['>'] = true, ['?'] = true, ['@'] = true, ['['] = true,
        ['\\'] = true, [']'] = true, ['^'] = true, ['|'] = true};
    return forbidden[(unsigned char)byte];
}

bool url_host_has_forbidden_byte(Slice host) {
    for (size_t i = 0; i < host.size; i++)
        if (is_forbidden(host.data[i]))
            return true;
    return false;
}

/* inet_ntop will not do, because it ends some addresses in IPv4's form. */
static void add_ipv6_groups(Buffer *out, const unsigned char *bytes) {
    enum { GROUPS = 8 };
    unsigned groups[GROUPS];
    size_t gap = GROUPS, gap_size = 1;
    for (size_t i = 0, zeros = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_size) {
            gap_size = zeros;
            gap = i + 1 - zeros;
        }
    }
    for (size_t i = 0; i < GROUPS; i++) {
        if (i == gap) {
            buffer_add_text(out, i ? ":" : "::");
            i += gap_size - 1;
        } else {
            buffer_format(out, "%x%s", groups[i], i + 1 < GROUPS ? ":" : "");
        }
    }
}

static bool add_ipv6(Buffer *out, Slice host) {
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (slice_end(host)[-1] != ']' || host.size - 2 >= sizeof text ||
        memchr(host.data, '\0', host.size))
        return false;
    memcpy(text, host.data + 1, host.size - 2);
    if (inet_pton(AF_INET6, text, &address) != 1)
        return false;
    buffer_add_byte(out, '[');
    add_ipv6_groups(out, address.s6_addr);
    buffer_add_byte(out, ']');
    return true;
}

static Slice without_final_dot(Slice name) {
    return slice_head(name, name.size - (name.size > 1 && slice_end(name)[-1] == '.'));
}

/* Whether the last label of `name`, which is in lower case, is a decimal or hexadecimal number. */
static bool ends_in_number(Slice name) {
    const char *dot = memrchr(name.data, '.', name.size);
    Slice label = dot ? slice_between(dot + 1, slice_end(name)) : name;
    bool is_hex = slice_starts(label, SLICE("0x"));
    for (size_t i = is_hex ? 2 : 0; i < label.size; i++)
        if (hex_value(label.data[i]) >= (is_hex ? 16 : 10))
            return false;
    return label.size > 0;
}

/* Reads a number as C does: hexadecimal after 0x, and octal after 0. */
static bool read_ipv4_number(Slice label, uint64_t *number) {
    bool is_hex = slice_starts(label, SLICE("0x"));
    unsigned radix = slice_starts(label, SLICE("0")) ? 8 : 10;
    radix = is_hex ? 16 : radix;
    *number = 0;
    for (size_t i = is_hex ? 2 : 0; i < label.size; i++) {
        unsigned digit = hex_value(label.data[i]);
        *number = *number * radix + digit;
        if (digit >= radix || *number > UINT32_MAX)
            return false;
    }
    return label.size > 0;
}

/* The last of up to four numbers fills all the bytes that are left, so 127.1 is 127.0.0.1. */
static bool read_ipv4(Slice name, uint32_t *address) {
    *address = 0;
    for (unsigned bits_left = 32; bits_left; bits_left -= 8) {
        const char *dot = memchr(name.data, '.', name.size);
        uint64_t number;
        if (!read_ipv4_number(slice_between(name.data, dot ? dot : slice_end(name)), &number) ||
            number >> (dot ? 8 : bits_left))
            return false;
        *address |= (uint32_t)(dot ? number << (bits_left - 8) : number);
        if (!dot)
            return true;
        name = slice_between(dot + 1, slice_end(name));
    }
    return false;
}

/* Converts `name` by UTS 46 into `storage`, of MAX_HOST_SIZE bytes. Empty if it is not valid. */
static Slice to_punycode(Slice name, char *storage, bool *out_of_memory) {
    const uint32_t allowed = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                             UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                             UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
    UErrorCode status = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    UIDNA *idna = uidna_openUTS46(
        UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ, &status);
    *out_of_memory |= !idna;
    int32_t size = uidna_nameToASCII_UTF8(idna, name.data, (int32_t)name.size, storage,
                                          MAX_HOST_SIZE, &info, &status);
    uidna_close(idna);
    *out_of_memory |= status == U_MEMORY_ALLOCATION_ERROR;
    return (Slice){storage, U_SUCCESS(status) && !(info.errors & ~allowed) ? (size_t)size : 0};
}

static Slice unescape(Slice host, char *storage) {
    size_t size = 0;
    for (size_t at = 0; at < host.size; at++, size++) {
        storage[size] = host.data[at];
        if (url_read_escape(slice_from(host, at), &storage[size]))
            at += 2;
    }
    return (Slice){storage, size};
}

/* Appends an ASCII name in lower case. */
static bool add_name(Buffer *out, Slice name) {
    char *room = buffer_room(out, name.size);
    if (!room)
        return false;
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        if (byte < ' ' || byte == '%' || byte == 0x7F || is_forbidden(byte))
            return false;
        room[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    }
    out->size += name.size;
    return name.size > 0;
}

bool url_host_add(Buffer *out, Slice host) {
    if (slice_starts(host, SLICE("[")))
        return add_ipv6(out, host);
    if (host.size > MAX_HOST_SIZE)
        return false;
    char decoded[MAX_HOST_SIZE], ascii[MAX_HOST_SIZE];
    if (memchr(host.data, '%', host.size))
        host = unescape(host, decoded);
    if (!text_is_ascii(host))
        host = to_punycode(host, ascii, &out->failed);
    size_t start = out->size;
    if (!add_name(out, host))
        return false;
    Slice name = without_final_dot(buffer_part(out, start, host.size));
    uint32_t address;
    if (!ends_in_number(name))
        return true;
    if (!read_ipv4(name, &address))
        return false;
    out->size = start;
    buffer_format(out, "%u.%u.%u.%u", address >> 24, address >> 16 & 0xFF, address >> 8 & 0xFF,
                  address & 0xFF);
    return true;
}
