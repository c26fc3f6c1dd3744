/* Counts a target's matches and, until it has one, collects the paths of elements with its name, to
 * suggest in a warning. */
#pragma once

#include "xpath/query.h"

/* A zeroed TargetStats is empty. Paths are only hints, and are dropped if memory runs out. */
typedef struct {
    size_t matches;
    Buffer paths; /* distinct, and each with a space in front */
    size_t paths_noted;
    bool ever_matched; /* in this run; `matches` may count only one document */
} TargetStats;

/* Notes the innermost open element's path, if its name is like one that `target` ends in. */
void target_stats_note_path(TargetStats *stats, const Target *target,
                            const OpenElements *open_elements);

/* `paths` are those of another TargetStats. */
void target_stats_add(TargetStats *total, size_t matches, Slice paths);
void target_stats_merge(TargetStats *total, const TargetStats *part);

void target_stats_warn_if_unmatched(TargetStats *stats, const Target *target,
                                    const Warnings *warnings);
