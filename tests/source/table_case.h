/* The bytes of a CSV file, its settings, and what loading it must give. */
#pragma once

#include "collect.h"

typedef struct {
    const char *name;
    Slice bytes;
    const char *table; /* NULL if the load fails */
    const char *says;  /* in the error, or in the first warning; NULL if there is neither */
    size_t line;       /* the line that the message names */
    const char *lines; /* the lines of the rows, if they are to be checked */
    const char *advice;

    const char *separator, *quote, *encoding, *escape, *comment;
    bool no_labels, states_skip_rows;
    size_t skip_rows, cell_limit, hold_limit;
    size_t more_warnings; /* after the first */
} Case;

#define IN(literal) .bytes = {literal, sizeof(literal) - 1}

/* Loads the file at `path`, in place of the case's bytes. */
void check_case(const Case *test, const char *path);

/* Loads each case from a file and from a pipe. */
void run_cases(const Case *cases, size_t count);
