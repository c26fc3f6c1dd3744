/* A BoundLookup is a Lookup together with one version of its table, and the output columns that
 * follow from the two. It does not change once it is made. */
#pragma once

#include "enrich/lookup.h"

/* Stands where a miss has no default. Unlike an empty value, it leaves the document as it is. */
extern const char no_value[];
#define NO_VALUE ((Slice){no_value, 0})

static inline bool is_no_value(Slice value) {
    return value.data == no_value;
}

/* A column of the table, or a template, that the lookup writes. */
typedef struct {
    const char *label;        /* or the template's name */
    const char *fallback;     /* what is written on a miss; may be NULL */
    const Column *column;     /* NULL for a template */
    const Template *template; /* NULL for a column */
} ValueSource;

typedef struct {
    Slice name;                          /* with a NUL after it */
    VECTOR(const ValueSource *) sources; /* the first with a value gives the output's value */
    Slice fallback;                      /* for a miss; may be empty, or NO_VALUE */
    bool mapped;                         /* by metadataMap */
    bool chosen;                         /* the user named it, in valueMap or metadataMap */
    size_t next_like;                    /* 1 + the index of the next output in its bucket; or 0 */
} OutputColumn;

/* What the lookup makes of one of the source's columns. */
typedef struct {
    const Column *column; /* NULL if the table does not keep it */
    size_t source;        /* 1 + the index of its ValueSource; 0 if it has none */
} BoundCell;

typedef struct {
    Lookup *lookup;
    const Table *table;
    double load_seconds;
    double loaded_at;        /* by clock_seconds */
    atomic_bool is_outdated; /* the latest attempt to reload the table failed */

    BoundCell *cells; /* for each column of the table's header */
    VECTOR(ValueSource) sources;
    VECTOR(OutputColumn) outputs;
    size_t *buckets;          /* a hash table of the outputs' names: 1 + the first's index, or 0 */
    size_t bucket_mask;       /* 0 if there are so few that they share one bucket */
    size_t *label_values;     /* for each of the lookup's labels, its index among a row's values */
    size_t *fragment_outputs; /* for each of the fragment's labels, the index of its output */
    bool has_fallback;
    bool is_direct;         /* output N is simply value N of a table row */
    bool may_repeat_a_name; /* a name has a prefix, or may be written by two keys of one element */
    bool has_wide_name;     /* a name has more than ASCII */
    uint32_t last_letters;  /* the last_letter_bit of each output's name */
    uint32_t name_bits;     /* a tag with none of these (see Element) lacks every output */
    const char *case_twin;  /* a name that an earlier output has in another case; or NULL */
    MissHints hints;        /* empty unless misses are to be explained */
    Arena strings;
} BoundLookup;

/* Free `bound` even if this fails. */
bool bound_lookup_init(BoundLookup *bound, Lookup *lookup, const Table *table, double load_seconds,
                       Error *error);
void bound_lookup_free(BoundLookup *bound);

/* Names with different bits differ, whatever their prefixes and case. */
static inline uint32_t last_letter_bit(Slice name) {
    return name.size ? 1U << (unsigned char)name.data[name.size - 1] % 32 : 0;
}

/* A hash that ignores a name's prefix and the case of its ASCII letters. */
size_t output_name_hash(Slice name);

/* Loops with `output` pointing, in order, at each output that has the local part of `name` in any
 * case, and at a few others. */
#define FOR_OUTPUTS_LIKE(output, bound, name)                                                      \
    for (OutputColumn *output = bound_lookup_output(bound, *bound_lookup_bucket(bound, name));     \
         output; output = bound_lookup_output(bound, output->next_like))

static inline size_t *bound_lookup_bucket(const BoundLookup *bound, Slice name) {
    return &bound->buckets[bound->bucket_mask ? output_name_hash(name) & bound->bucket_mask : 0];
}

/* `number` counts from 1; NULL for 0. */
static inline OutputColumn *bound_lookup_output(const BoundLookup *bound, size_t number) {
    return number ? &bound->outputs.items[number - 1] : NULL;
}

static inline Slice bound_lookup_value_separator(const BoundLookup *bound) {
    const char *separator = bound->lookup->spec->value_separator.text;
    return slice_of(separator ? separator : ";");
}

/* Whether one pass over the document gives what running `later` on the output of `earlier` does. */
bool bound_lookups_are_independent(const BoundLookup *earlier, const BoundLookup *later);
