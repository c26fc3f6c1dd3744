/* Other tools' lookups as a configuration, and joins as SQL. This belongs to the command, not to
 * the library, and is the only header of this folder that the command sees. */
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
    const char *job;    /* its path; without one, the joins are the options' configurations' */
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
