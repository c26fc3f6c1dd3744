/* Noticing a row that was written in another dialect than it is read in: with backslash escapes,
 * in single quotes, or with quotes that are plain text. */
#pragma once

#include "source/csv/splitter.h"

typedef struct {
    const Splitter *splitter;
    const SourceRead *read;
    bool checks_escapes, checks_single_quotes; /* unless escape or quote is stated */
    bool has_plain_backslashes; /* the table has backslashes that are no escapes, as in paths */
    bool warned_swallowed;
} Misreading;

/* Call before the first row is read from `splitter`. */
void misreading_init(Misreading *misreading, const Splitter *splitter, const SourceRead *read);

/* The slow path of misreading_check. */
__attribute__((noinline)) bool misreading_examine(Misreading *misreading, const CsvRow *row,
                                                  size_t width);

/* Fails if the splitter's latest row seems to have escapes or single quotes, and warns if one of
 * its cells seems to have swallowed rows of `width` cells. */
static inline bool misreading_check(Misreading *misreading, const CsvRow *row, size_t width) {
    const Splitter *splitter = misreading->splitter;
    bool is_plain =
        !splitter->sees_backslash && !splitter->sees_apostrophe && splitter->line == row->line + 1;
    return is_plain || misreading_examine(misreading, row, width);
}
