/* Follows a transform's statements for one record, to see what becomes of that record. */
#pragma once

#include "import/clover/expression.h"

/* What transform() returns, where it is not a port's number or an error's. */
enum { RETURN_OK = 0, RETURN_SKIP = -1, RETURN_STOP = -2 };

typedef struct {
    long returned;
    bool raised; /* an error stops the graph */
    /* The fields of port 0, in the order that they were set. The name * is for a whole record. */
    NamedValues output;
    Names doubts;            /* the statements whose effect is not known */
    bool hides_fields;       /* one of those may set fields that are not in `output` */
    bool is_conditional;     /* which statements run depends on the data */
    Interpreter interpreter; /* as the last statement left it */
} Execution;

/* Runs the code as if only the record `missing` were not found; 0 stands for none. `records` has
 * the ports, and gets a record for each new call. */
Execution execution_run(ImportContext *import, const Code *code, InputRecords *records,
                        size_t port_count, size_t missing);
