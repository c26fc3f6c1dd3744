/* Keys that are URLs: those of type url, and a page's links under a kind of table that takes
 * hosts. */
#pragma once

#include "base/url.h"
#include "base/vector.h"

/* Which of the texts in a node a page means as links. */
typedef enum {
    LINKS_NONE,
    LINKS_WHOLE, /* the node is one link, so a pattern's match further inside it is not */
    LINKS_ANY    /* the node is a list of links */
} LinkExtent;

/* What resolving a text needs to know of the node that it comes from. */
typedef struct {
    const Url *base; /* NULL if there is none */
    LinkExtent links;
    bool is_attribute; /* so, if it is empty, it is a reference to the base itself */
} LinkContext;

typedef VECTOR(LinkContext) LinkContexts;

/* Sets `*host` to that of `reference`, within `scratch`. It is empty for a URL that has no host,
 * and for a relative one with no base. False if `reference` is not valid. */
bool link_find_host(Slice reference, const Url *base, Buffer *scratch, Slice *host);

/* Appends the URL, in the TextForm `form`. */
void link_add_key(Buffer *out, const Url *url, unsigned form, Buffer *scratch);
