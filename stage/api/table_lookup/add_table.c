/* The public calls that add a lookup from a table. They only keep what they are given. */
#include "base/text.h"
#include "config/stage_options.h"

static const char *const setting_names[TABLE_SETTING_COUNT] = {[TABLE_NAME] = "name",
                                                               [TABLE_ROWS] = "rows",
                                                               [TABLE_QUERY] = "query",
                                                               [TABLE_NO_HEADER] = "no-header",
                                                               [TABLE_WHERE] = "where",
                                                               [TABLE_KEY] = "key",
                                                               [TABLE_KEY_PATTERN] = "key-pattern",
                                                               [TABLE_ELEMENT] = "element",
                                                               [TABLE_VALUES] = "values",
                                                               [TABLE_TEMPLATE] = "template",
                                                               [TABLE_DEFAULT] = "default",
                                                               [TABLE_NO_VALUES] = "no-values",
                                                               [TABLE_SET] = "set"};

static bool keep_setting(Options *options, TableLookup *lookup, TableSettingId id,
                         const char *value, Error *error) {
    bool is_on = true;
    if ((id == TABLE_NO_HEADER || id == TABLE_NO_VALUES) && !flag_parse(&is_on, value, error))
        return false;
    if (!*value)
        return FAIL_CONFIG(error, NOWHERE, "the setting \"%s\" needs a value", setting_names[id]);
    const char *copy = arena_copy(&options->strings, slice_of(value));
    if (!copy || !VECTOR_ADD(lookup->given, (TableSetting){id, copy}))
        return FAIL_MEMORY(error);
    lookup->value[id] = is_on ? copy : NULL;
    return true;
}

static bool add_table(Options *options, const char *table, const char *xpath, Error *error) {
    if (table && !*table)
        return FAIL_CONFIG(error, NOWHERE, "the table's path is empty");
    TableLookup lookup = {.table = table ? arena_copy(&options->strings, slice_of(table)) : NULL,
                          .origin = options->origins.count};
    if ((table && !lookup.table) || !VECTOR_RESERVE(options->tables, 1) ||
        !VECTOR_RESERVE(options->origins, 1))
        return FAIL_MEMORY(error);
    if (xpath && !keep_setting(options, &lookup, TABLE_ELEMENT, xpath, error))
        return false;
    options->tables.items[options->tables.count++] = lookup;
    options->origins.items[options->origins.count++] = (Origin){.is_table = true};
    return true;
}

bool xmlenrich_options_add_table(xmlenrich_options *options, const char *table, const char *xpath,
                                 xmlenrich_error *error) {
    Error failure;
    return add_table(options, table, xpath, &failure) || error_export(error, &failure);
}

static bool set_lookup(Options *options, const char *setting, const char *value, Error *error) {
    if (options->tables.count == 0)
        return FAIL_CONFIG(error, NOWHERE, "'%s' is set for a lookup, but no table has been added",
                           setting);
    Nearest nearest = {.wanted = slice_of(setting)};
    for (TableSettingId id = 0; id < TABLE_SETTING_COUNT; id++) {
        if (strcmp(setting, setting_names[id]) == 0)
            return keep_setting(options, &VECTOR_LAST(options->tables), id, value, error);
        nearest_offer(&nearest, setting_names[id]);
    }
    return FAIL_CONFIG(error, NOWHERE, "a lookup has no setting '%s'; the nearest is '%s'", setting,
                       nearest.best);
}

bool xmlenrich_options_set_lookup(xmlenrich_options *options, const char *setting,
                                  const char *value, xmlenrich_error *error) {
    Error failure;
    return set_lookup(options, setting, value, &failure) || error_export(error, &failure);
}
