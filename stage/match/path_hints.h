/* How one target has fared and, until it matches, where elements of its name have been. */
#pragma once

#include "xpath/query.h"

/* A zeroed TargetStats is empty. Suggestions are a courtesy: they are dropped if memory runs out.
 */
typedef struct {
    size_t matches;
    Buffer paths; /* distinct, and each with a space in front */
    size_t sightings;
    bool ever_matched; /* in this run; `matches` may count only one document */
} TargetStats;

/* Notes the path of the innermost of `open_elements`, if its name is like one that `target` ends
 * in. */
void target_stats_note_path(TargetStats *stats, const Target *target,
                            const OpenElements *open_elements);

void target_stats_merge(TargetStats *total, const TargetStats *part);

void target_stats_warn_if_unmatched(TargetStats *stats, const Target *target,
                                    const Warnings *warnings);
