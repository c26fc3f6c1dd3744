/* One input, from its file through a run. */
#pragma once

#include "xmlenrich.h"

/* Whether an INPUT stands for standard input. */
bool document_is_standard_input(const char *path);

/* Whether the input `path` is the file that `other` names. */
bool document_is_file(const char *path, const char *other);

/* Enriches the document at `path`. Says why and returns false if that fails, except that the
 * run's write callback must report its own failures. */
bool document_enrich(xmlenrich_run *run, const char *path);
