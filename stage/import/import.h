/* Converts the lookups of an ETL job to a configuration, and a job or a configuration to SQL. This
 * is part of the command, not the library, and is the only header here that cli/ includes. */
#pragma once

#include "xmlenrich.h"

typedef enum { IMPORT_CONFIGURATION, IMPORT_SELECT, IMPORT_OUTPUT_SCHEMA } ImportProduct;

/* NAME=VALUE texts, in the order given. */
typedef struct {
    const char **items;
    size_t count;
} ImportList;

/* Any string may be NULL. */
typedef struct {
    ImportProduct product;
    const char *job; /* the job's path; if NULL, the configurations in the options are converted */
    const char *record; /* the XPath of a row */
    const char *step;   /* the one lookup to take */
    const char *from;   /* the SQL table of the documents' rows */
    ImportList schemas; /* NAME=FILE */
    ImportList tables;  /* NAME=TABLE */
} ImportRequest;

/* Returns UTF-8 text to be released with free(), or NULL. `options` gives the properties, and its
 * warnings name what cannot be carried over. */
char *import_run(const ImportRequest *request, const xmlenrich_options *options,
                 xmlenrich_error *error);
