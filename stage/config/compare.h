/* Telling when two lookups can share work. */
#pragma once

#include "config/config.h"

/* Whether they read the same rows. */
bool same_source(const LookupSpec *a, const LookupSpec *b);

/* Whether, from the same rows, they keep the same ones under the same keys. */
bool same_index(const LookupSpec *a, const LookupSpec *b);

/* Whether they find the same targets, and read the same values from them. */
bool same_targets(const LookupSpec *a, const LookupSpec *b);
