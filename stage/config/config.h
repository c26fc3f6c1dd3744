/* Configuration XML, read into plain structs. No table or document is opened here. */
#pragma once

#include "base/digest.h"
#include "config/stage_options.h"

/* A value as configured, properties filled in. `text` is NULL if it is absent. */
typedef struct {
    const char *text;
    Place place;
} Setting;

typedef VECTOR(Setting) SettingList;

/* The same for true or false, a whole number, or the index of one of several words. */
typedef struct {
    size_t value;
    bool given;
    Place place;
} Number;

typedef enum {
    SOURCE_FILE,
    SOURCE_FILES,
    SOURCE_ROWS,
    SOURCE_XML,
    SOURCE_SQL,
    SOURCE_KINDS, /* how many a configuration can name */
    SOURCE_HOST,
    SOURCE_NONE /* there is only a table file */
} SourceKind;

typedef struct {
    Setting name;      /* a path that can be opened as it is */
    Setting separator; /* one character; absent means "work it out" */
    Setting quote;     /* one ASCII character, or empty for none; absent means '"' */
    Setting escape;    /* one ASCII character, or empty for none; absent means "work it out" */
    Setting comment;   /* what comment lines start with, or empty for none; absent means '#' */
    Setting encoding;
    Number has_labels, skip_rows;
} FileSpec;

typedef struct {
    Setting query;
    Setting connection_string, user, password; /* filled from the pool, if one is named */
    Setting pool;
    Number login_timeout, query_timeout;
    size_t parameters;          /* if there are any, it runs for each key */
    uint64_t number_parameters; /* a bit for each of the first 64 whose key is a number */
    Number max_cached, store_misses;
} SqlSpec;

typedef struct {
    Setting name; /* of a file; absent if the rows come from each document */
    Setting rows;
    SettingList labels, selects; /* of each column */
    Pairs namespaces;            /* borrowed from the lookup */
} XmlSpec;

typedef struct {
    SourceKind kind;
    FileSpec file;          /* for `rows` too, and the defaults of `files` */
    VECTOR(FileSpec) files; /* Aspire's file nodes */
    Setting rows;
    XmlSpec xml;
    SqlSpec sql;
    HostRows host;
} SourceSpec;

typedef enum { KEY_TEXT, KEY_NUMBER, KEY_DATE } KeyType;

/* One part of a key. */
typedef struct {
    Setting column; /* absent means the first */
    Setting from;
    Number type;
    Setting format, document_format, locale, document_locale;
    Setting pattern, table_pattern;
    Number ignore_case, trim; /* the lookup's, unless they are given */
    Setting start, end;       /* the columns of a rangeKey, which has no `column` */
    Number start_included, end_included;
} KeySpec;

typedef struct {
    Setting label;
    Setting fallback; /* what is written on a miss */
} ColumnSpec;

typedef enum { IMPLIED_ALL, IMPLIED_NONE } ImpliedColumns;

typedef enum { MATCH_EXACT, MATCH_FUZZY, MATCH_PREFIX, MATCH_DOMAIN, MATCH_CIDR } MatchKind;
typedef enum { COST_CASE, COST_TRANSPOSE, COST_DELETE, COST_INSERT, COST_REPLACE, COST_COUNT } Cost;

extern const char *const match_words[];

/* Together these keep every distance below 2^30. */
enum { MAX_FUZZY_KEY_SIZE = 1000, MAX_COST = 100000 };

typedef struct {
    size_t of[COST_COUNT];
    bool given;
} Costs;

typedef struct {
    Number threshold, best_guesses;
    Costs costs;
    Setting distance_field;
} FuzzySpec;

typedef enum { WRITE_ATTRIBUTES, WRITE_TEXT, WRITE_CHILDREN, WRITE_SIBLINGS } WriteAs;

typedef struct {
    Number form;
    Setting element, name_attribute, value_attribute;
    Setting before; /* names with | between them */
    bool appends;   /* elements are added beside existing ones, unless onExisting is given */
} WriteSpec;

typedef enum { MULTIPLE_LAST, MULTIPLE_FIRST, MULTIPLE_FAIL, MULTIPLE_ALL } OnMultiple;
extern const char *const on_multiple_words[];

typedef enum { EXISTING_REPLACE, EXISTING_KEEP, EXISTING_FAIL, EXISTING_APPEND } OnExisting;
typedef enum { MISS_KEEP, MISS_FAIL, MISS_DROP, MISS_REJECT } OnMiss;

extern const char *const on_miss_words[];

/* One lookup component. */
typedef struct {
    const char *name;
    Place place;

    SourceSpec source;
    Setting table_file;
    Pairs conditions; /* where's column and equals */
    Number initial_size;
    VECTOR(KeySpec) keys; /* at least one */
    size_t range_count;   /* how many of them, the last, are rangeKeys */
    Number match;
    FuzzySpec fuzzy;
    Number ignore_case, remove_marks, trim;
    VECTOR(ColumnSpec) columns; /* valueMap; if it is empty, `implied` decides */
    Number implied;
    Number on_multiple;

    SettingList targets;
    Pairs namespaces; /* prefix and URI */
    Pairs renames;    /* metadataMap's from and to */
    WriteSpec write;
    Setting value_separator;
    Number on_existing, on_miss;
    Setting record;
} LookupSpec;

static inline size_t lookup_exact_count(const LookupSpec *lookup) {
    return lookup->keys.count - lookup->range_count;
}

typedef struct {
    Arena strings;
    Digest digest; /* of the values that were read, but for those that may hold a password */
    VECTOR(LookupSpec) lookups; /* in the order in which they run */
} Config;

/* Reads every configuration in `options`. Free `config` even if this fails. */
bool config_read(Config *config, const Options *options, Error *error);
void config_free(Config *config);
