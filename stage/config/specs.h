/* The settings of each lookup as plain structs, which config_read fills. */
#pragma once

#include "base/digest.h"
#include "config/shapes.h"
#include "config/stage_options.h"

/* A text setting, with each ${property} filled in. `text` is NULL if the setting is absent. */
typedef struct {
    const char *text;
    Place place;
} Setting;

typedef VECTOR(Setting) SettingList;

/* A setting that is a whole number, or true or false. `given` is false if it has its default. */
typedef struct {
    size_t value;
    bool given;
    Place place;
} Number;

/* A setting that is one of several words, as a value of `Enum`. */
#define CHOICE(Enum)                                                                               \
    struct {                                                                                       \
        Enum value;                                                                                \
        bool given;                                                                                \
        Place place;                                                                               \
    }

/* How one CSV file is read. */
typedef struct {
    Setting name;      /* a path, already resolved from the home folder */
    Setting separator; /* one character; detected if absent */
    Setting quote;     /* one ASCII character, or empty for none; absent means '"' */
    Setting escape;    /* one ASCII character, or empty for none; detected if absent */
    Setting comment;   /* what comment lines start with, or empty for none; absent means '#' */
    Setting encoding;
    Setting sheet; /* of a workbook; absent means the first that is visible */
    Number has_labels, skip_rows;
    bool has_rules; /* keys are globs or regular expressions, in which # and \ are usual */
} FileSpec;

typedef struct {
    Setting query;
    Setting connection_string, user, password; /* filled from the pool, if one is named */
    Setting pool;
    Number login_timeout, query_timeout;
    size_t parameters;          /* how many ? the query has; with any, it runs for each key */
    uint64_t number_parameters; /* bit N is set if the Nth ? is given a number key */
    Number max_cached, store_misses;
} SqlSpec;

typedef struct {
    Setting name;                /* of a file; absent if the rows come from each document */
    Setting rows;                /* the XPath of the elements that are rows */
    SettingList labels, selects; /* of each column */
    Pairs namespaces;            /* borrowed from the lookup */
} XmlSpec;

/* Where a lookup's rows come from. */
typedef struct {
    const struct SourceType *type; /* NULL if there is only a compiled table */
    Place place;                   /* of the element that chose the type */
    void *settings;                /* a struct private to `type`, zeroed at first */

    /* Settings that several types share, or that code outside source/ reads. */
    FileSpec file;          /* also for inline <rows>, and the defaults of `files` */
    VECTOR(FileSpec) files; /* Aspire's file nodes */
    XmlSpec xml;
    SqlSpec sql;
} SourceSpec;

typedef enum { KEY_TEXT, KEY_NUMBER, KEY_DATE, KEY_URL } KeyType;

/* One part of a key. */
typedef struct {
    Setting column; /* absent means the first */
    Setting from;
    CHOICE(KeyType) type;
    Setting format, document_format, locale, document_locale;
    Setting pattern, table_pattern;
    Number ignore_case, trim; /* copied from the lookup if not given */
    Setting start, end; /* the columns of a rangeKey, in place of `column`; `end` is optional */
    Number start_included, end_included;
} KeySpec;

typedef struct {
    Setting label;
    Setting fallback; /* what is written on a miss */
    /* NULL for a column of the source. Otherwise `label` is the name to write, and the template's
     * labels are the lookup's. */
    const Template *template;
} ColumnSpec;

typedef struct {
    const FragmentNode *nodes; /* NULL if the lookup has no fragment */
    SettingList labels;        /* that its templates name */
    bool has_text;             /* outside its elements, and other than white space */
    Place place;
} FragmentSpec;

/* One `where`. It has either `column` and `equals`, or a `test` such as "stock > 9". */
typedef struct {
    Setting column, equals, test;
} Condition;

typedef enum { IMPLIED_ALL, IMPLIED_NONE } ImpliedColumns;

typedef enum { COST_CASE, COST_TRANSPOSE, COST_DELETE, COST_INSERT, COST_REPLACE, COST_COUNT } Cost;

/* Limits for fuzzy matching, which together keep every edit distance below 2^30. */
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
    CHOICE(WriteAs) form;
    Setting element, name_attribute, value_attribute;
    Setting before; /* names with | between them */
    bool appends;   /* elements are added beside existing ones, unless onExisting is given */
    Number indent;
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
    VECTOR(Condition) conditions;
    Number initial_size;
    VECTOR(KeySpec) keys;          /* at least one */
    size_t range_count;            /* the last this many `keys` are rangeKeys */
    const struct IndexType *match; /* how the last key part is matched */
    Place match_place;
    FuzzySpec fuzzy;
    Number ignore_case, remove_marks, trim;
    VECTOR(ColumnSpec) columns; /* valueMap; if it is empty, `implied` decides */
    CHOICE(ImpliedColumns) implied;
    SettingList labels; /* of the source's columns that are needed, besides the implied ones */
    bool has_templates; /* in valueMap or in a fragment */
    CHOICE(OnMultiple) on_multiple;
    bool repeats_records; /* onMultiple is repeat, which finds its rows as MULTIPLE_ALL */
    Number match_empty;

    SettingList targets;
    Pairs namespaces; /* prefix and URI */
    Pairs renames;    /* metadataMap's from and to */
    WriteSpec write;
    FragmentSpec fragment;
    Setting value_separator;
    CHOICE(OnExisting) on_existing;
    CHOICE(OnMiss) on_miss, on_hit, on_no_key;
    Setting record;
} LookupSpec;

static inline size_t lookup_exact_count(const LookupSpec *lookup) {
    return lookup->keys.count - lookup->range_count;
}

/* Whether every column but the key is written. */
static inline bool spec_takes_all_columns(const LookupSpec *lookup) {
    return lookup->implied.value == IMPLIED_ALL && !lookup->fragment.nodes &&
           (lookup->implied.given || lookup->columns.count == 0);
}

/* Whether the columns' names may be any text, such as OpenStreetMap's name:en, because none becomes
 * the name of an attribute or element. */
static inline bool spec_names_are_text(const LookupSpec *lookup) {
    return lookup->write.name_attribute.text || lookup->fragment.nodes;
}

static inline bool spec_writes_elements(const LookupSpec *lookup) {
    return lookup->write.form.value == WRITE_CHILDREN || lookup->write.form.value == WRITE_SIBLINGS;
}

/* The name of the first of onMiss, onHit and onNoKey that is set to `action`; or NULL. */
static inline const char *spec_policy_with(const LookupSpec *lookup, OnMiss action) {
    if (lookup->on_miss.value == action)
        return "onMiss";
    if (lookup->on_hit.value == action)
        return "onHit";
    return lookup->on_no_key.value == action ? "onNoKey" : NULL;
}

static inline bool spec_removes_records(const LookupSpec *lookup) {
    return spec_policy_with(lookup, MISS_DROP) || spec_policy_with(lookup, MISS_REJECT);
}

/* Whether the lookup takes its targets record by record. */
static inline bool spec_uses_records(const LookupSpec *lookup) {
    return spec_removes_records(lookup) || lookup->on_no_key.value != MISS_KEEP ||
           lookup->repeats_records;
}

/* Whether the rows come from each document. source_read then gives only the header. */
static inline bool source_is_document(const SourceSpec *source) {
    return source->xml.rows.text && !source->xml.name.text;
}

typedef struct {
    Arena strings;
    Digest digest;              /* of every value read, except any that may hold a password */
    VECTOR(LookupSpec) lookups; /* in the order in which they run */
    VECTOR(const char *) files; /* the paths of the configurations that were read */
    VECTOR(int) table_copies;   /* descriptors of the temporary files that hold piped tables */
} Config;
