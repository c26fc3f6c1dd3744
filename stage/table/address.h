/* Hosts and networks as keys, spelt so that one begins with every key that covers it. */
#pragma once

#include "base/buffer.h"

/* Appends the labels of a host, or of a URL's host, from the last to the first. False if there is
 * none; or, for a `whole_site`, if the URL has a user, a port or a path. */
bool host_add_key(Buffer *out, Slice text, bool whole_site);

/* Appends the bits of an IP address, or those of a network's prefix. False if it is neither, or
 * has a bit set past its prefix. */
bool network_add_key(Buffer *out, Slice text);
