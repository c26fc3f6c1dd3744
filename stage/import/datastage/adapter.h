/* The `view` and `modify` adapters on DataStage's links, which rename, type and choose columns. */
#pragma once

#include "import/datastage/osh.h"
#include "import/job.h"

/* How the caveat of a column that an adapter converts begins. */
#define CONVERSION "the conversion"

/* Takes the type from a declaration such as `nullable string[4]`. */
void adapter_read_type(Tokens declaration, Field *field);

/* The columns after the link's adapter. If `stream` is open, a column that it lacks is taken to
 * come from `table`. */
JobStream adapter_apply(Job *job, JobStream stream, const Link *link, size_t table);

/* Adds to `changes` each column that the link's adapter takes from another, or converts. */
void adapter_find_changes(ImportContext *import, const Link *link, Names *changes);

/* Whether the link's adapter declares the column to be not_nullable. */
bool adapter_forbids_null(ImportContext *import, const Link *link, const char *column);

/* Applies a lookup's -transfer_adapter, such as `transfer* renames a as b`, to a table's columns.
 * False if it has a clause of another kind. */
bool adapter_transfer(Job *job, JobStream *columns, const char *text, const JobLookup *lookup);
