#include "base/url.h"

#include "base/text.h"
#include "base/url_host.h"

/* The standard's "special" schemes. Their URLs always have a host and a path, and read \ as /. */
typedef struct {
    Slice name;
    size_t default_port;
} SpecialScheme;

enum { MAX_PORT = 65535, NO_PORT };

static const SpecialScheme special_schemes[] = {
    {{"https", 5}, 443}, {{"http", 4}, 80}, {{"ftp", 3}, 21},
    {{"wss", 3}, 443},   {{"ws", 2}, 80},   {{"file", 4}, NO_PORT},
};

/* What a byte is in a URL: u unreserved, d a delimiter, and . one that is always escaped. */
static const char byte_classes[256] = "................................"
                                      ".u..d.duuuudduuduuuuuuuuuudd.d.d"
                                      "duuuuuuuuuuuuuuuuuuuuuuuuuud.d.u"
                                      ".uuuuuuuuuuuuuuuuuuuuuuuuuu...u.";

typedef struct {
    Url *url;
    Buffer *out;
    Slice rest;                   /* of the reference */
    const SpecialScheme *special; /* NULL for any other scheme */
} UrlParser;

static bool is_unreserved(char byte) {
    return byte_classes[(unsigned char)byte] == 'u';
}

static bool is_delimiter(char byte) {
    return byte_classes[(unsigned char)byte] == 'd';
}

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static const SpecialScheme *find_special(Slice scheme) {
    for (size_t i = 0; i < COUNT_OF(special_schemes); i++)
        if (slice_equal(scheme, special_schemes[i].name))
            return &special_schemes[i];
    return NULL;
}

static bool is_file(const UrlParser *parser) {
    return parser->special && parser->special->default_port == NO_PORT;
}

static bool is_slash(const UrlParser *parser, char byte) {
    return byte == '/' || (byte == '\\' && parser->special);
}

static bool slash_at(const UrlParser *parser, size_t index) {
    return index < parser->rest.size && is_slash(parser, parser->rest.data[index]);
}

static Slice take(UrlParser *parser, size_t size) {
    Slice taken = slice_head(parser->rest, size);
    parser->rest = slice_from(parser->rest, taken.size);
    return taken;
}

/* Takes an authority, or one segment of a path. */
static Slice take_segment(UrlParser *parser) {
    size_t size = 0;
    while (size < parser->rest.size && parser->rest.data[size] != '?' && !slash_at(parser, size))
        size++;
    return take(parser, size);
}

/* Appends `text` with uniform escapes. Delimiters are escaped if `escapes_delimiters`. */
static void add_escaped(Buffer *out, Slice text, bool escapes_delimiters) {
    char *room = buffer_room(out, text.size * 3), *at = room;
    if (!room)
        return;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (is_unreserved(byte) || (is_delimiter(byte) && !escapes_delimiters)) {
            *at++ = byte;
            continue;
        }
        if (url_read_escape(slice_from(text, i), &byte))
            i += 2;
        if (is_unreserved(byte)) {
            *at++ = byte;
            continue;
        }
        *at++ = '%';
        *at++ = "0123456789ABCDEF"[(unsigned char)byte >> 4];
        *at++ = "0123456789ABCDEF"[byte & 0xF];
    }
    out->size += (size_t)(at - room);
}

/* The size of the scheme that `text` starts with, without its colon; 0 if there is none. */
static size_t measure_scheme(Slice text) {
    if (text.size == 0 || !is_letter(text.data[0]))
        return 0;
    for (size_t size = 1; size < text.size; size++) {
        char byte = text.data[size];
        if (byte == ':')
            return size;
        if (!is_letter(byte) && !is_digit(byte) && byte != '+' && byte != '-' && byte != '.')
            return 0;
    }
    return 0;
}

static void add_scheme(UrlParser *parser, Slice scheme) {
    Buffer *out = parser->out;
    buffer_add(out, scheme);
    for (size_t i = 0; i < out->size; i++)
        out->data[i] |= 0x20;
    parser->special = find_special(buffer_slice(out));
    parser->url->scheme_size = out->size;
    buffer_add_byte(out, ':');
}

static void add_user(Buffer *out, Slice user) {
    const char *colon = memchr(user.data, ':', user.size);
    size_t start = out->size;
    add_escaped(out, slice_between(user.data, colon ? colon : slice_end(user)), true);
    if (colon && colon + 1 < slice_end(user)) {
        buffer_add_byte(out, ':');
        add_escaped(out, slice_between(colon + 1, slice_end(user)), true);
    }
    if (out->size > start)
        buffer_add_byte(out, '@');
}

static bool add_port(UrlParser *parser, Slice digits) {
    size_t port = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.data[i]))
            return false;
        port = port * 10 + (size_t)(digits.data[i] - '0');
        if (port > MAX_PORT)
            return false;
    }
    if (digits.size && !(parser->special && port == parser->special->default_port))
        buffer_format(parser->out, ":%zu", port);
    return true;
}

static bool add_host(UrlParser *parser, Slice host) {
    Buffer *out = parser->out;
    size_t start = parser->url->host_start = out->size;
    bool is_opaque = !parser->special && !slice_starts(host, SLICE("["));
    if (is_opaque ? url_host_has_forbidden_byte(host) : host.size && !url_host_add(out, host))
        return false;
    if (is_opaque)
        add_escaped(out, host, false);
    if (is_file(parser) && slice_is(slice_from(buffer_slice(out), start), "localhost"))
        out->size = start;
    parser->url->host_end = out->size;
    return true;
}

/* `parser->rest` starts with the slashes, of which a special scheme needs no certain number. */
static bool add_authority(UrlParser *parser) {
    if (!parser->special || is_file(parser))
        take(parser, 2);
    while (parser->special && !is_file(parser) && slash_at(parser, 0))
        take(parser, 1);
    buffer_add(parser->out, SLICE("//"));
    Slice authority = take_segment(parser), host = authority;
    if (is_file(parser))
        return add_host(parser, host);
    const char *at_sign = memrchr(host.data, '@', host.size), *end = slice_end(host);
    if (at_sign) {
        add_user(parser->out, slice_between(host.data, at_sign));
        host = slice_between(at_sign + 1, end);
    }
    const char *colon = memrchr(host.data, ':', host.size);
    if (colon && end[-1] != ']')
        host = slice_between(host.data, colon);
    if (host.size == 0 && (parser->special || authority.size))
        return false;
    return add_host(parser, host) &&
           (slice_end(host) == end || add_port(parser, slice_between(slice_end(host) + 1, end)));
}

static void drop_last_segment(UrlParser *parser) {
    Buffer *out = parser->out;
    while (out->size > parser->url->path_start && out->data[--out->size] != '/')
        continue;
}

/* Appends the segments of `parser->rest` to the path, and follows those that are . or .. */
static void add_segments(UrlParser *parser) {
    Buffer *out = parser->out;
    for (bool more = true; more && !out->failed;) {
        size_t start = out->size;
        buffer_add_byte(out, '/');
        add_escaped(out, take_segment(parser), false);
        more = slash_at(parser, 0);
        take(parser, more);
        Slice added = slice_from(buffer_slice(out), start);
        bool goes_up = slice_equal(added, SLICE("/.."));
        if (!goes_up && !slice_equal(added, SLICE("/.")))
            continue;
        out->size = start;
        if (goes_up)
            drop_last_segment(parser);
        if (!more)
            buffer_add_byte(out, '/');
    }
}

static void add_absolute_path(UrlParser *parser) {
    parser->url->path_start = parser->out->size;
    bool has_slash = slash_at(parser, 0);
    take(parser, has_slash);
    if (has_slash || parser->special)
        add_segments(parser);
}

static void add_opaque_path(UrlParser *parser) {
    const char *query = memchr(parser->rest.data, '?', parser->rest.size);
    size_t size = query ? (size_t)(query - parser->rest.data) : parser->rest.size;
    parser->url->has_opaque_path = true;
    parser->url->path_start = parser->out->size;
    add_escaped(parser->out, take(parser, size), false);
}

/* With no host, a path that starts with // gets /. in front, or it would be read as a host. */
static void keep_path_apart(UrlParser *parser) {
    Url *url = parser->url;
    Buffer *out = parser->out;
    if (url->host_start || out->failed)
        return;
    size_t size = out->size - url->path_start;
    bool needs_dot = slice_starts(buffer_part(out, url->path_start, size), SLICE("//"));
    Slice dot = needs_dot ? SLICE("/.") : SLICE("");
    if (!buffer_room(out, dot.size))
        return;
    char *start = out->data + url->scheme_size + 1;
    memmove(start + dot.size, out->data + url->path_start, size);
    memcpy(start, dot.data, dot.size);
    url->path_start = url->scheme_size + 1 + dot.size;
    out->size = url->path_start + size;
}

static void add_query(UrlParser *parser) {
    keep_path_apart(parser);
    parser->url->path_end = parser->out->size;
    add_escaped(parser->out, parser->rest, false);
}

/* The scheme has been added. */
static bool add_without_base(UrlParser *parser) {
    if ((slash_at(parser, 0) && slash_at(parser, 1)) || (parser->special && !is_file(parser))) {
        if (!add_authority(parser))
            return false;
    } else if (is_file(parser)) {
        buffer_add(parser->out, SLICE("//"));
        parser->url->host_start = parser->url->host_end = parser->out->size;
    }
    if (parser->url->host_start || slash_at(parser, 0))
        add_absolute_path(parser);
    else
        add_opaque_path(parser);
    add_query(parser);
    return true;
}

/* `parser->rest` has no scheme and no authority. */
static void add_relative(UrlParser *parser, const Url *base) {
    Buffer *out = parser->out;
    *parser->url = *base;
    out->size = 0;
    if (parser->rest.size == 0) {
        buffer_add(out, base->text);
        return;
    }
    buffer_add(out, slice_head(base->text, base->path_end));
    if (out->failed)
        return;
    if (slash_at(parser, 0)) {
        out->size = base->path_start;
        add_absolute_path(parser);
    } else if (parser->rest.data[0] != '?') {
        drop_last_segment(parser);
        add_segments(parser);
    }
    add_query(parser);
}

static UrlResult parse(UrlParser *parser, const Url *base) {
    const char *fragment = memchr(parser->rest.data, '#', parser->rest.size);
    if (fragment)
        parser->rest = slice_between(parser->rest.data, fragment);
    size_t scheme_size = measure_scheme(parser->rest);
    if (scheme_size) {
        add_scheme(parser, slice_head(take(parser, scheme_size + 1), scheme_size));
        /* Against an http base, http:a is the relative reference a. */
        if (!parser->special || (base && !slice_equal(parser->special->name, url_scheme(base))))
            base = NULL;
    } else if (!base) {
        return URL_NEEDS_BASE;
    } else if (base->has_opaque_path && !(fragment && parser->rest.size == 0)) {
        return URL_INVALID;
    } else {
        add_scheme(parser, url_scheme(base));
    }
    if (!base || (slash_at(parser, 0) && slash_at(parser, 1)))
        return add_without_base(parser) ? URL_VALID : URL_INVALID;
    add_relative(parser, base);
    return URL_VALID;
}

static Slice trim_controls(Slice text) {
    while (text.size && (unsigned char)text.data[0] <= ' ')
        text = slice_from(text, 1);
    while (text.size && (unsigned char)slice_end(text)[-1] <= ' ')
        text.size--;
    return text;
}

static bool is_tab_or_line_end(char byte) {
    return byte != ' ' && is_xml_space(byte);
}

static bool has_tab_or_line_end(Slice text) {
    return memchr(text.data, '\n', text.size) || memchr(text.data, '\t', text.size) ||
           memchr(text.data, '\r', text.size);
}

UrlResult url_resolve(Url *url, Buffer *out, Slice reference, const Url *base) {
    *url = (Url){0};
    buffer_clear(out);
    UrlParser parser = {.url = url, .out = out, .rest = trim_controls(reference)};
    Buffer joined = {0};
    if (has_tab_or_line_end(parser.rest)) {
        for (size_t i = 0; i < parser.rest.size; i++)
            if (!is_tab_or_line_end(parser.rest.data[i]))
                buffer_add_byte(&joined, parser.rest.data[i]);
        parser.rest = buffer_slice(&joined);
    }
    UrlResult result = parse(&parser, base);
    out->failed |= joined.failed;
    buffer_free(&joined);
    url->text = buffer_slice(out);
    return out->failed ? URL_INVALID : result;
}

void url_add_readable(Buffer *out, Slice text) {
    while (text.size) {
        char bytes[4];
        size_t count = 0, size = 0;
        while (count < sizeof bytes && url_read_escape(slice_from(text, count * 3), &bytes[count]))
            count++;
        bool decodes = count && text_next((Slice){bytes, count}, &size) >= 0x80;
        buffer_add(out, decodes ? (Slice){bytes, size} : slice_head(text, 1));
        text = slice_from(text, decodes ? size * 3 : 1);
    }
}
