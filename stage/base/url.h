/* Resolves and normalises URLs. They are parsed as the WHATWG URL Standard says, and then spelt in
 * one way: with no fragment, with an escape for each byte that a URI cannot hold, in upper case,
 * and with none for a letter, a digit or one of -._~!*'(). An escaped delimiter, such as %2F, stays
 * escaped. Windows drive letters in file: URLs get no special treatment. */
#pragma once

#include "base/buffer.h"

/* A normalised absolute URL. The numbers are offsets in `text`. */
typedef struct {
    Slice text;
    size_t scheme_size;          /* without its colon */
    size_t host_start, host_end; /* both 0 if no // follows the scheme */
    size_t path_start, path_end; /* a query, if there is one, starts at `path_end` */
    bool has_opaque_path;        /* as in mailto:a@b, which has no segments to resolve against */
} Url;

typedef enum {
    URL_VALID,
    URL_NEEDS_BASE, /* the reference is relative, and there is no base */
    URL_INVALID
} UrlResult;

/* Replaces the contents of `out` with the URL that `reference` gives against `base`, which may be
 * NULL. `url->text` then points into `out`. Neither `reference` nor `base` may point into `out`.
 * Running out of memory sets `out->failed`, and gives URL_INVALID. */
UrlResult url_resolve(Url *url, Buffer *out, Slice reference, const Url *base);

static inline Slice url_scheme(const Url *url) {
    return slice_head(url->text, url->scheme_size);
}

/* Empty if the URL has no host. */
static inline Slice url_host(const Url *url) {
    return slice_from(slice_head(url->text, url->host_end), url->host_start);
}

/* Appends `text` with the escapes that spell non-ASCII characters in UTF-8 decoded. */
void url_add_readable(Buffer *out, Slice text);
