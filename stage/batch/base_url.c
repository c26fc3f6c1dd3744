#include "batch/base_url.h"

#include "base/text.h"
#include "io/path.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

const char *base_url_fault(const char *url) {
    const char *after_scheme = url + strspn(url, LETTERS DIGITS "+-.");
    bool is_absolute = strspn(url, LETTERS) && strncmp(after_scheme, "://", 3) == 0;
    bool is_file = slice_equal_caseless(slice_between(url, after_scheme), SLICE("file"));
    if (!is_absolute || (!is_file && strcspn(after_scheme + 3, "/:?#") == 0))
        return "must have a scheme and a host, as in https://example.org/";
    if (strpbrk(url, "?#"))
        return "must have no query or fragment";
    for (const char *at = url; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr("\x7F\"<>\\", *at))
            return "must have spaces, quotes and the like percent-encoded";
    return text_is_utf8(slice_of(url)) ? NULL : "must be UTF-8";
}

static bool starts_escape(const char *text) {
    return *text == '%' && strspn(text + 1, DIGITS "abcdefABCDEF") >= 2;
}

void base_url_join(Buffer *url, const char *base, const char *path) {
    buffer_add_text(url, base);
    if (!path_ends_with(base, "/"))
        buffer_add_byte(url, '/');
    while (*path == '/' || strncmp(path, "./", 2) == 0)
        path++;
    const char *query = strchr(path_name(path), '?');
    for (const char *at = path; *at; at++) {
        /* wget leaves a slash in a query escaped, since a name cannot hold one. */
        bool is_query_syntax = query && at >= query && (*at == '?' || starts_escape(at));
        if (is_query_syntax || strchr(LETTERS DIGITS "-._~!$&'()*+,;=:@/", *at))
            buffer_add_byte(url, *at);
        else
            buffer_format(url, "%%%02X", (unsigned char)*at);
    }
}
