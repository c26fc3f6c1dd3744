/* Spells host names and IP addresses as keys for a longest-prefix search: the key of a domain or
 * network is a prefix of the key of everything inside it. */
#pragma once

#include "base/buffer.h"

typedef enum {
    HOST_WHOLE_SITE = 1,  /* refuse a URL that has a user, a port or a path */
    HOST_KEEP_ESCAPES = 2 /* percent escapes are not decoded */
} HostRule;

/* Appends the labels of a host name, or of a URL's host, from the last to the first. False if
 * `text` has no valid host. `rules` is a set of HostRule flags. */
bool host_add_key(Buffer *out, Slice text, unsigned rules);

/* An IP address without its port, its brackets and its zone. Other text comes back as it is. */
Slice address_of_endpoint(Slice text);

/* Appends the bits of an IP address, or those of a network's prefix. False if it is neither, or
 * has a bit set past its prefix. */
bool network_add_key(Buffer *out, Slice text);
