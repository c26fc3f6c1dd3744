/* Which files or database a compiled table's rows came from, and who may read them. */
#pragma once

#include "io/permissions.h"
#include "source/source.h"

#include <jansson.h>

typedef struct {
    const LookupSpec *lookup;
    VECTOR(struct stat) files; /* each of the source's; zeroed if it is not a regular file */
    Readers readers;
} Provenance;

void provenance_init(Provenance *provenance, const LookupSpec *lookup);
void provenance_free(Provenance *provenance);

/* Before the source is read: adds the members `files` and `database`, and finds the readers. */
bool provenance_record(Provenance *provenance, json_t *manifest, Error *error);

/* After the source has been read: fails if a file is no longer the one that was recorded. */
bool provenance_confirm(const Provenance *provenance, Error *error);

/* Fails if the lookup names other files or another database than the manifest describes. What is
 * not there, or not named, passes. */
bool provenance_check(const json_t *manifest, const LookupSpec *lookup, Error *error);
