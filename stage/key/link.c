#include "key/link.h"

#include "base/text.h"

bool link_find_host(Slice reference, const Url *base, Buffer *scratch, Slice *host) {
    /* Of this base, a reference such as //example.org takes only the scheme. */
    static const Url hostless = {.text = {"https:///", 9},
                                 .scheme_size = 5,
                                 .host_start = 8,
                                 .host_end = 8,
                                 .path_start = 8,
                                 .path_end = 9};
    Url url;
    if (url_resolve(&url, scratch, reference, base ? base : &hostless) != URL_VALID)
        return false;
    *host = url_host(&url);
    return true;
}

void link_add_key(Buffer *out, const Url *url, unsigned form, Buffer *scratch) {
    if (form == FORM_NFC) {
        buffer_add(out, url->text);
        return;
    }
    buffer_clear(scratch);
    url_add_readable(scratch, url->text);
    text_add_normalised(out, buffer_slice(scratch), form);
    out->failed |= scratch->failed;
}
