/* The payload of an HTTP response as a crawler stored it. */
#pragma once

#include "batch/container/container.h"

/* Finds the response that the item's `document` holds. `*header` is the final header, in the
 * spool's memory or in `room`, and `document` becomes the body. `*header` is empty if there is no
 * HTTP header, and the item becomes ITEM_BAD if the header does not end. */
bool http_take_header(Item *item, Buffer *room, Slice *header);

/* Undoes the chunking and the codings of the item's `document`. The item becomes ITEM_BAD if the
 * payload is damaged or not whole; `document` is then as much as could be decoded. Both functions
 * return as ContainerType.unpack does. */
bool http_decode_body(const Container *container, Item *item, Slice header);
