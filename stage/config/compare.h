/* Compares settings, to tell when two lookups can share work. */
#pragma once

#include "config/specs.h"

bool same_text(Setting a, Setting b);
bool same_pairs(const Pairs *a, const Pairs *b);

/* Whether two lookups that read the same rows would keep the same rows under the same keys. */
bool same_index(const LookupSpec *a, const LookupSpec *b);

/* Whether two lookups find the same targets, and read the same values from them. */
bool same_targets(const LookupSpec *a, const LookupSpec *b);
