/* xmlenrich_options: the configurations and the options from which a stage is opened. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"
#include "base/vector.h"
#include "config/table_settings.h"

typedef struct {
    const char *name, *value;
    Place place;
} Pair;

typedef VECTOR(Pair) Pairs;

/* The last value given for `name`, or NULL. */
const char *pairs_find(const Pairs *pairs, Slice name);

/* A configuration: the file `name`, or `text` if that is not NULL. */
typedef struct {
    const char *name, *text;
    bool is_table; /* it stands for a TableLookup, and has no text until that is translated */
} Origin;

/* How a document is parsed. */
typedef enum { FORMAT_AUTO, FORMAT_XML, FORMAT_LENIENT, FORMAT_HTML, FORMAT_COUNT } Format;

extern const char *const format_names[FORMAT_COUNT];

bool format_parse(Format *format, const char *name, Error *error);

/* Takes "true" or "false". */
bool flag_parse(bool *flag, const char *text, Error *error);

enum { MAX_THREADS = 1024 };

/* How many processors this process may run on. */
size_t count_cores(void);

typedef enum { ENGINE_AUTO, ENGINE_LIBXML2, ENGINE_TREE } Engine;

typedef struct {
    xmlenrich_progress_fn *callback; /* may be NULL */
    void *context;
} Progress;

/* A callback of the calling program, which gives the rows of the lookup called `lookup`. */
typedef struct {
    const char *lookup;
    xmlenrich_rows_fn *callback;
    void *context;
} HostRows;

typedef struct xmlenrich_options {
    Arena strings;
    VECTOR(Origin) origins;
    VECTOR(TableLookup) tables;
    VECTOR(HostRows) host_rows;
    Pairs properties, connections, namespaces;
    const char *home, *input_encoding; /* may be NULL */
    Format format;
    Engine engine;
    Limits limits;
    size_t threads; /* that one load, or one document, may use; at least 1 */
    Warnings warnings;
    Progress progress;
    bool explain_misses, trial, compile;
} Options;

/* Checks a prefix and the URI that it is to be bound to. */
bool namespace_check(const Pair *binding, Error *error);
