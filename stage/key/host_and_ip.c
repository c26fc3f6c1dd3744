#include "key/host_and_ip.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <endian.h>
#include <stdlib.h>
#include <unicode/uidna.h>

enum { MAX_HOST_SIZE = 1024 };

/* How many bytes come before a NUL or one of `stops`, which are ASCII. Inlining turns `stops` into
 * a constant set of bits. */
__attribute__((always_inline)) static inline size_t span_without(Slice text, const char *stops) {
    uint64_t low = 1, high = 0;
    size_t count = strlen(stops), size = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        *(stops[i] < 64 ? &low : &high) |= UINT64_C(1) << stops[i] % 64;
    for (; size < text.size; size++) {
        unsigned char byte = (unsigned char)text.data[size];
        if (byte < 128 && (byte < 64 ? low : high) >> byte % 64 & 1)
            break;
    }
    return size;
}

/* Returns the host of a URL, and leaves in `*text` what follows the host and its port. `*bare` is
 * false if the URL has a user or a port. */
static Slice take_host(Slice *text, bool *bare) {
    size_t scheme = span_without(*text, "/?#");
    if ((scheme == 0 || text->data[scheme - 1] == ':') &&
        slice_starts(slice_from(*text, scheme), SLICE("//")))
        *text = slice_from(*text, scheme + 2);
    Slice host = slice_head(*text, span_without(*text, "/?#\\"));
    *text = slice_from(*text, host.size);
    const char *user_end = memrchr(host.data, '@', host.size);
    host = user_end ? slice_between(user_end + 1, slice_end(host)) : host;
    size_t size =
        slice_starts(host, SLICE("[")) ? span_without(host, "]") + 1 : span_without(host, ":");
    *bare = !user_end && size >= host.size;
    return slice_head(host, size);
}

/* Converts `host` as browsers do, to lower case and Punycode. Empty if it is not a valid name. */
static Slice to_ascii(Slice host, char *storage) {
    UErrorCode status = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    UIDNA *idna = uidna_openUTS46(UIDNA_NONTRANSITIONAL_TO_ASCII, &status);
    int32_t size = uidna_nameToASCII_UTF8(idna, host.data, (int32_t)host.size, storage,
                                          MAX_HOST_SIZE, &info, &status);
    uidna_close(idna);
    uint32_t harmless =
        UIDNA_ERROR_HYPHEN_3_4 | UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN;
    return (Slice){storage, U_SUCCESS(status) && !(info.errors & ~harmless) ? (size_t)size : 0};
}

/* Decodes the percent escapes of `host` into `storage`. Empty if an escape is malformed. */
static Slice unescape(Slice host, char *storage) {
    size_t size = 0;
    for (size_t at = 0; at < host.size; at++) {
        char byte = host.data[at];
        if (byte == '%') {
            char digits[3] = "";
            memcpy(digits, host.data + at + 1, smaller(2, host.size - at - 1));
            if (strspn(digits, "0123456789abcdefABCDEF") != 2)
                return SLICE("");
            byte = (char)strtol(digits, NULL, 16);
            at += 2;
        }
        storage[size++] = byte;
    }
    return (Slice){storage, size};
}

/* Whether `host` has a character that ends a host in a URL, or that no name holds. */
static bool has_delimiter(Slice host) {
    for (size_t i = 0; i < host.size; i++)
        if ((unsigned char)host.data[i] <= ' ' || strchr("#%/:<>?@[\\]^|\x7F", host.data[i]))
            return true;
    return false;
}

/* Appends the labels of an ASCII name in lower case, the last first, each with a dot after it.
 * False if one is empty. */
static bool add_labels(Buffer *out, Slice host) {
    char *room = buffer_room(out, host.size + 1);
    for (size_t end = host.size, start = end; room; end = --start) {
        while (start && host.data[start - 1] != '.')
            start--;
        if (start == end)
            return false;
        for (size_t i = start; i < end; i++) {
            char byte = host.data[i];
            *room++ = (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
        }
        *room++ = '.';
        if (start == 0) {
            out->size += host.size + 1;
            break;
        }
    }
    return true;
}

bool host_add_key(Buffer *out, Slice text, unsigned rules) {
    bool bare, whole_site = rules & HOST_WHOLE_SITE;
    Slice host = take_host(&text, &bare);
    if (host.size > MAX_HOST_SIZE || (whole_site && (!bare || (text.size && !slice_is(text, "/")))))
        return false;
    /* Lists of sites often write *.example.com or .example.com to include subdomains. */
    if (whole_site && slice_starts(host, SLICE("*.")))
        host = slice_from(host, 2);
    else if (whole_site && slice_starts(host, SLICE(".")))
        host = slice_from(host, 1);
    /* In brackets, a percent sign starts the zone of an IPv6 address. */
    bool escaped = !(rules & HOST_KEEP_ESCAPES) && memchr(host.data, '%', host.size) &&
                   !slice_starts(host, SLICE("["));
    char decoded[MAX_HOST_SIZE], ascii[MAX_HOST_SIZE];
    host = escaped ? unescape(host, decoded) : host;
    host = text_is_ascii(host) ? host : to_ascii(host, ascii);
    if (escaped && has_delimiter(host))
        return false;
    host.size -= host.size && slice_end(host)[-1] == '.';
    return span_without(host, " \t\r\n*,;") == host.size && add_labels(out, host);
}

static bool is_port(Slice text) {
    size_t port;
    return slice_starts(text, SLICE(":")) && text_to_count(slice_from(text, 1), &port) &&
           port <= UINT16_MAX;
}

Slice address_of_endpoint(Slice text) {
    Slice address = text;
    const char *colon = memrchr(text.data, ':', text.size);
    if (!colon && !slice_starts(text, SLICE("[")))
        return text;
    if (colon && is_port(slice_between(colon, slice_end(text)))) {
        /* The last group of a bare IPv6 address looks like a port too. */
        Slice before = slice_between(text.data, colon);
        if (memchr(before.data, '.', before.size) || memchr(before.data, ']', before.size))
            address = before;
    }
    if (slice_starts(address, SLICE("[")) && slice_end(address)[-1] == ']')
        address = slice_between(address.data + 1, slice_end(address) - 1);
    if (memchr(address.data, '/', address.size))
        return text;
    size_t zone = span_without(address, "%");
    bool has_zone = zone + 1 < address.size && memchr(address.data, ':', zone);
    return has_zone ? slice_head(address, zone) : address;
}

/* Appends the bits from `first`, a multiple of 8, up to `end` as the digits 0 and 1. */
static void add_bits(Buffer *out, const unsigned char *bytes, size_t first, size_t end) {
    char *room = buffer_room(out, end - first);
    if (!room)
        return;
    for (size_t i = first; i < end; i += 8) {
        /* The product has each bit of the byte at the top of a byte of its own. */
        uint64_t bits = bytes[i / 8] * UINT64_C(0x8040201008040201) >> 7 & 0x0101010101010101;
        uint64_t digits = htole64(bits | 0x3030303030303030);
        memcpy(room + i - first, &digits, sizeof digits);
    }
    out->size += end - first;
}

bool network_add_key(Buffer *out, Slice text) {
    enum { MAPPED_BITS = 96 };
    char address[INET6_ADDRSTRLEN] = "";
    size_t size = span_without(text, "/");
    if (size >= sizeof address)
        return false;
    memcpy(address, text.data, size);
    bool is_ipv6 = strchr(address, ':');
    size_t bits = is_ipv6 ? 128 : 32, prefix = bits;
    struct in6_addr parsed = {0};
    if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, address, &parsed) != 1 ||
        (size < text.size && !text_to_count(slice_from(text, size + 1), &prefix)) || prefix > bits)
        return false;
    /* A dual-stack server logs IPv4 clients as ::ffff:a.b.c.d. */
    bool mapped = is_ipv6 && IN6_IS_ADDR_V4MAPPED(&parsed) && prefix >= MAPPED_BITS;
    for (size_t i = prefix; i < bits; i++)
        if (parsed.s6_addr[i / 8] >> (7 - i % 8) & 1)
            return false;
    buffer_add_byte(out, is_ipv6 && !mapped ? '6' : '4');
    add_bits(out, parsed.s6_addr, mapped ? MAPPED_BITS : 0, prefix);
    return true;
}
