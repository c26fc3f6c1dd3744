/* Making sure, before anything is written, that each input has an output of its own. */
#pragma once

#include "listing.h"

#include <jansson.h>

/* Says which inputs clash and returns false, if any do. */
bool clash_check(const Listing *listing, const Plan *plan);

/* Whether `path` is a regular file that is among the inputs. */
bool clash_is_input(const Listing *listing, const char *path);

/* Says so and returns false if an output would replace a configuration or a table. */
bool clash_check_sources(const Arguments *arguments, const json_t *statistics);
