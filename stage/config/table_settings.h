/* A lookup that is given as a table and some settings, with no configuration. */
#pragma once

#include "base/vector.h"

typedef enum {
    TABLE_NAME,
    TABLE_ROWS,
    TABLE_QUERY,
    TABLE_NO_HEADER,
    TABLE_WHERE,
    TABLE_KEY,
    TABLE_KEY_PATTERN,
    TABLE_ELEMENT,
    TABLE_VALUES,
    TABLE_TEMPLATE,
    TABLE_DEFAULT,
    TABLE_NO_VALUES,
    TABLE_SET,
    TABLE_SETTING_COUNT
} TableSettingId;

typedef struct {
    TableSettingId id;
    const char *value;
} TableSetting;

typedef struct {
    const char *table; /* NULL if the calling program gives the rows */
    /* Each setting's last value; NULL if that is "false", or there is none. */
    const char *value[TABLE_SETTING_COUNT];
    VECTOR(TableSetting) given; /* in order */
    size_t origin;              /* its place among the options' origins */
} TableLookup;

/* What a table starts with if the rest is a connection string. */
#define ODBC_PREFIX SLICE("odbc:")

static inline bool table_is_odbc(const char *table) {
    return slice_starts_caseless(slice_of(table), ODBC_PREFIX);
}
