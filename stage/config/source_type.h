/* The interface of a source of rows. It is declared here because reading a configuration needs it;
 * source/ implements each type, and source/source.h lists them. */
#pragma once

#include "config/element_table.h"

#include <jansson.h>

struct SourceRead;

typedef struct SourceType {
    const char *element;         /* the element that chooses this source */
    const ElementRule *elements; /* the rule for that element, then the source's other rules */
    size_t settings_size;        /* of what the SourceSpec's `settings` points to */

    /* Sends the header and then every row to the read's sink. True only if all were delivered. */
    bool (*read_rows)(const struct SourceRead *read);

    /* The settings that decide which rows are read, as a new JSON object; NULL if memory ran out.
     * Lookups share rows only if their descriptions are equal. A compiled table stores the
     * description, so it holds no password and no path, and its form must never change. */
    json_t *(*describe)(const SourceSpec *source);

    /* All that follows is optional. */

    const char *aspire_switch; /* the initializeFrom... element that turns this source on or off */
    /* Fills in defaults and checks the settings, once all of the lookup's elements are read. */
    bool (*complete)(LookupSpec *lookup, Error *error);
    /* The path of each file that is read; NULL past the last. A reload watches them. */
    const char *(*file)(const SourceSpec *source, size_t index);
    /* Compares what neither `describe` nor `file` tells, such as which database is meant. */
    bool (*same_origin)(const SourceSpec *one, const SourceSpec *other);
    bool reloads_always; /* the rows can change though no file does */
    bool is_csv;
} SourceType;

/* The types that a configuration can choose. The list ends with NULL. */
extern const SourceType *const source_types[];

/* Rows that the calling program gives. Its settings are a HostRows. */
extern const SourceType callback_source;
