/* A lookup together with one version of its table, and the names that it writes. Immutable. */
#pragma once

#include "pipeline/lookup.h"

typedef struct {
    Slice name;                     /* with a NUL after it */
    uint32_t prefix_bit;            /* of that name */
    VECTOR(const Column *) columns; /* the first of them that has a value gives it */
    Slice fallback;                 /* for a miss; may be empty */
    bool mapped;                    /* by metadataMap */
} Output;

/* Zero it, and set the first three fields. */
typedef struct {
    Lookup *lookup;
    const Table *table;
    double load_seconds;

    VECTOR(Output) outputs;
    bool has_fallback;
    bool is_direct; /* each output is the row's value of the same number */
    bool may_clash; /* a name may lack its prefix, or be written by two keys of one element */
    Mender mender;  /* empty unless misses are to be explained */
    Arena strings;
} Join;

/* Free the join even if this fails. */
bool join_prepare(Join *join, Error *error);
void join_free(Join *join);

/* Whether one pass over the document gives what running `later` on the output of `earlier` does. */
bool joins_are_independent(const Join *earlier, const Join *later);
