/* The kind of table that is compiled into a tableFile, and searched there without being loaded. */
#pragma once

#include "base/digest.h"
#include "table/index.h"

/* Whether the lookup names a compiled table that exists. */
bool compiled_exists(const LookupSpec *lookup);

/* Opens and checks the compiled table, gives its header to `read->sink`, and sets the table's
 * `type`, `index` and `row_count`. */
bool compiled_open(Table *table, const SourceRead *read);

/* Whether the table is a file of format 1, whose keys are spelt as release 0.2.0 spelt them. */
bool compiled_has_format_1_keys(const Table *table);

/* Adds to `digest` what tells the rows of this compiled table from any other's. */
bool compiled_add_digest(const Table *table, Digest *digest, Error *error);
