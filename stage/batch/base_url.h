/* The address of a file in a mirror, from the address that the mirror was fetched from. */
#pragma once

#include "base/buffer.h"

/* What `url` must be and is not, as in "must have no query"; NULL if it will do as a base. */
const char *base_url_fault(const char *url);

/* Appends `base`, a slash and `path`, percent-encoded. A `?` in the file's own name starts a query,
 * since that is how wget names files. */
void base_url_join(Buffer *url, const char *base, const char *path);
