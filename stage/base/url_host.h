/* The host of a URL, as the WHATWG URL Standard reads it: a domain, or an IPv4 or IPv6 address. */
#pragma once

#include "base/buffer.h"

/* Appends the normal form of `host`, which may have percent escapes. False if it is not valid, or
 * is longer than any that DNS could resolve. Running out of memory sets `out->failed`. */
bool url_host_add(Buffer *out, Slice host);

/* Whether `host` has a byte that no host may have, under any scheme. */
bool url_host_has_forbidden_byte(Slice host);

/* Whether `text` starts with a percent escape. If so, sets `*byte` to what that stands for. */
bool url_read_escape(Slice text, char *byte);
