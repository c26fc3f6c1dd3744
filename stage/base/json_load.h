/* Parses JSON with Jansson. */
#pragma once

#include "base/slice.h"

#include <errno.h>
#include <jansson.h>

/* Like json_loadb, but if memory runs out, returns NULL with errno set to ENOMEM. Jansson itself
 * may then report bad syntax, or leave bytes out of a string. */
json_t *json_load_slice(Slice text, size_t flags, json_error_t *fault);
