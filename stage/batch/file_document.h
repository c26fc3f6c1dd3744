/* What the work on one input file and the check for resuming both know of it. */
#pragma once

#include "batch/input_list.h"
#include "batch/result.h"

/* An input file, and where its output goes unless that is the batch's one output. */
typedef struct {
    const InputEntry *entry;
    const char *path, *destination;
    const char *recorded_name; /* the destination as the record for resuming has it */
    bool is_recorded;          /* an earlier batch has made an entry for it */
    bool is_changed;           /* the output differs from the input */
    struct stat version;       /* when it was opened */
    Result result;
} FileDocument;
