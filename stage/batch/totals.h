/* What a batch has done so far. Zeroed, the totals are those of no documents. */
#pragma once

#include "base/arena.h"
#include "batch/result.h"
#include "enrich/lookup.h"

typedef struct {
    const char *document, *message;
    size_t line, column; /* 0 if the message has none in the document */
} Failure;

typedef struct {
    size_t documents, failed, no_target, current, skipped, bytes;
    size_t withheld;       /* failed documents that came back empty */
    size_t copied_files;   /* skipped or failed, and copied into the output folder */
    size_t copied_entries; /* records and entries of containers that hold no document */
    bool incomplete;       /* some document's output is missing or cut short */

    /* Only if `keeps_names` is set. */
    bool keeps_names;
    VECTOR(Failure) failures;
    Strings no_target_names;
    Arena strings;
} BatchTotals;

struct ContainerTotals {
    BatchTotals totals;
    Counts counts[]; /* one for each lookup */
};

/* `reason` is the error of a document that failed. False if memory ran out. */
bool totals_add(BatchTotals *totals, const Result *result, const Error *reason);

/* For a document that totals_add has counted as done, and whose file then cannot be put in place.
 */
bool totals_add_late_failure(BatchTotals *totals, const Result *result, const Error *reason);
void totals_free(BatchTotals *totals);

/* For a result that has been added, and whose file is then discarded. */
void totals_forget_copy(BatchTotals *totals, const Result *result);
