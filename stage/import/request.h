/* What the command asks import_run to convert, and into what. */
#pragma once

#include <stddef.h>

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
