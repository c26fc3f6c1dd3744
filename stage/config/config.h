/* Configuration XML, read into plain structs. No table or document is opened here. */
#pragma once

#include "config/options.h"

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

typedef enum { SOURCE_FILE, SOURCE_SQL, SOURCE_KINDS } SourceKind;

typedef struct {
    Setting name;      /* a path that can be opened as it is */
    Setting separator; /* one character; absent means "work it out" */
    Setting quote;     /* one ASCII character, or empty for none; absent means '"' */
    Setting encoding;
    Number has_labels, skip_rows;
} FileSpec;

typedef struct {
    Setting query;
    Setting connection_string, user, password; /* filled from the pool, if one is named */
    Setting pool;
    Number login_timeout;
} SqlSpec;

typedef struct {
    SourceKind kind;
    FileSpec file;
    SqlSpec sql;
} SourceSpec;

typedef struct {
    Setting column;
} KeySpec;

typedef struct {
    Setting label;
} ColumnSpec;

typedef enum { MULTIPLE_LAST, MULTIPLE_FIRST, MULTIPLE_FAIL } OnMultiple;
typedef enum { EXISTING_REPLACE, EXISTING_KEEP, EXISTING_FAIL } OnExisting;

/* One lookup component. */
typedef struct {
    const char *name;
    Place place;

    SourceSpec source;
    Number initial_size;
    KeySpec key;
    VECTOR(ColumnSpec) columns; /* valueMap; empty means all but the key */
    Number on_multiple;

    SettingList targets;
    Pairs namespaces; /* prefix and URI */
    Pairs renames;    /* metadataMap's from and to */
    Number on_existing;
} LookupSpec;

typedef struct {
    Arena strings;
    VECTOR(LookupSpec) lookups; /* in the order in which they run */
} Config;

/* Reads every configuration in `options`. Free `config` even if this fails. */
bool config_read(Config *config, const Options *options, Error *error);
void config_free(Config *config);
