/* How one target has fared and, until it matches, where elements of its name have been. */
#pragma once

#include "xpath/query.h"

/* A zeroed Tally is empty. Suggestions are a courtesy: they are dropped if memory runs out. */
typedef struct {
    size_t matches;
    Buffer paths; /* distinct, and each with a space in front */
    size_t sightings;
    bool ever_matched; /* in this run; `matches` may count only one document */
} Tally;

/* Notes the path of the innermost of `ancestors`, if its name is like one that `target` ends in. */
void tally_sight(Tally *tally, const Target *target, const Ancestors *ancestors);

void tally_merge(Tally *total, const Tally *part);

void tally_warn_if_unmatched(Tally *tally, const Target *target, const Warnings *warnings);
