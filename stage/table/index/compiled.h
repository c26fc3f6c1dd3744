/* A table that is stored in a file, and read where it lies. */
#pragma once

#include "base/digest.h"
#include "table/index.h"

/* Whether the lookup names a table file that is there. */
bool compiled_exists(const LookupSpec *lookup);

/* Opens and checks the table's file, gives its header to the load's sink, and sets the table's
 * kind, index and count of rows. */
bool compiled_open(Table *table, const SourceRead *load);

/* Whether the table is a file of format 1, whose keys are spelt as release 0.2.0 spelt them. */
bool compiled_has_format_1_keys(const Table *table);

/* Adds to `digest` what tells the rows of this table file from any other's. */
bool compiled_add_digest(const Table *table, Digest *digest, Error *error);
