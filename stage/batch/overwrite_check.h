/* Making sure, before anything is written, that no file is written twice or both read and written.
 * Only a document may be replaced by its own result. */
#pragma once

#include "api/stage_files.h"
#include "batch/input_list.h"

/* What the check learns on its way. */
typedef struct {
    bool replaces_input; /* some output takes the place of a document */
    Readers readers; /* of all the documents; only found if the batch writes a file of its own */
} CheckedInputs;

/* Under in_place, first takes the lookups' files out of `inputs`, with a warning. `record` is
 * the path of the record for resuming, or NULL. */
bool overwrite_check(InputList *inputs, const LookupFiles *lookup_files, const char *record,
                     const BatchSettings *settings, CheckedInputs *checked, Error *error);
