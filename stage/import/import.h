/* Converts the lookups of an ETL job to a configuration, and a job or a configuration to SQL. This
 * is part of the command, not the library, and is the only header here that cli/ includes. */
#pragma once

#include "import/request.h"
#include "xmlenrich.h"

/* Returns UTF-8 text to be released with free(), or NULL. `options` gives the properties, and its
 * warnings name what cannot be carried over. */
char *import_run(const ImportRequest *request, const xmlenrich_options *options,
                 xmlenrich_error *error);
