/* Fuzzes the URL parser. An input is a base and, after a |, a reference. A normalised URL must be
 * printable ASCII, and must parse to itself. */
#include "base/url.h"
#include "fuzz_support.h"

static void check_normal(const Url *url) {
    for (size_t i = 0; i < url->text.size; i++)
        require(url->text.data[i] > ' ' && url->text.data[i] < 0x7F, "it is printable ASCII");
    require(url->host_start <= url->host_end && url->host_end <= url->path_start &&
                url->path_start <= url->path_end && url->path_end <= url->text.size,
            "its offsets are in order");
    Url again;
    Buffer text = {0}, readable = {0};
    require(url_resolve(&again, &text, url->text, NULL) == URL_VALID, "it is valid");
    require(slice_equal(again.text, url->text), "it is its own normal form");
    require(slice_equal(url_host(&again), url_host(url)), "it keeps its host");
    url_add_readable(&readable, url->text);
    require(readable.size <= url->text.size, "decoding does not lengthen it");
    buffer_free(&text);
    buffer_free(&readable);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *bar = memchr(text, '|', size), *end = text + size;
    Url base, url;
    Buffer base_text = {0}, url_text = {0};
    bool has_base =
        url_resolve(&base, &base_text, slice_between(text, bar ? bar : end), NULL) == URL_VALID;
    if (has_base)
        check_normal(&base);
    if (bar && url_resolve(&url, &url_text, slice_between(bar + 1, end), has_base ? &base : NULL) ==
                   URL_VALID)
        check_normal(&url);
    buffer_free(&base_text);
    buffer_free(&url_text);
    return 0;
}
