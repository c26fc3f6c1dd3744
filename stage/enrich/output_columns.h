/* A lookup together with one version of its table, and the names that it writes. Immutable. */
#pragma once

#include "enrich/lookup.h"

/* Stands where a miss has no default. Unlike an empty value, it leaves the document as it is. */
extern const char no_value[];
#define NO_VALUE ((Slice){no_value, 0})

static inline bool is_no_value(Slice value) {
    return value.data == no_value;
}

typedef struct {
    Slice name;                     /* with a NUL after it */
    VECTOR(const Column *) columns; /* the first of them that has a value gives it */
    Slice fallback;                 /* for a miss; may be empty, or NO_VALUE */
    bool mapped;                    /* by metadataMap */
    bool chosen;                    /* the user named it, in valueMap or metadataMap */
} OutputColumn;

/* Zero it, and set the first three fields. */
typedef struct {
    Lookup *lookup;
    const Table *table;
    double load_seconds;

    VECTOR(OutputColumn) outputs;
    bool has_fallback;
    bool is_direct; /* each output is the row's value of the same number */
    bool may_clash; /* a name has a prefix, or may be written by two keys of one element */
    Mender mender;  /* empty unless misses are to be explained */
    Arena strings;
} Join;

/* Free the join even if this fails. */
bool join_prepare(Join *join, Error *error);
void join_free(Join *join);

static inline Slice join_value_separator(const Join *join) {
    const char *separator = join->lookup->spec->value_separator.text;
    return slice_of(separator ? separator : ";");
}

/* Whether one pass over the document gives what running `later` on the output of `earlier` does. */
bool joins_are_independent(const Join *earlier, const Join *later);
