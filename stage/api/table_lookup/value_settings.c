#include "api/table_lookup/value_settings.h"

static ConfigElement *find_or_add(ConfigWriter *writer, Slice name) {
    ConfigElement *element = config_writer_latest(writer, name);
    return element ? element : config_writer_add(writer, NULL, name);
}

static ConfigElement *add_column(ConfigWriter *writer, Slice attribute, Slice value) {
    find_or_add(writer, SLICE("valueMap"));
    ConfigElement *column = config_writer_add(writer, "valueMap", SLICE("column"));
    config_writer_set_attribute(writer, column, attribute, value);
    return column;
}

static void add_rename(ConfigWriter *writer, Slice label, Slice name) {
    find_or_add(writer, SLICE("metadataMap"));
    ConfigElement *map = config_writer_add(writer, "metadataMap", SLICE("map"));
    config_writer_set_attribute(writer, map, SLICE("from"), label);
    config_writer_set_attribute(writer, map, SLICE("to"), name);
}

static bool write_values(ConfigWriter *writer, const char *list) {
    for (const char *item = list;;) {
        const char *end = strchrnul(item, ',');
        /* The last '=', because a label may hold '=' and a name may not. */
        const char *equals = memrchr(item, '=', (size_t)(end - item));
        Slice label = slice_between(item, equals ? equals : end);
        if (label.size == 0 || (equals && equals + 1 == end))
            return REFUSE(writer, "%s takes COLUMN or COLUMN=NAME between commas, not '%s'",
                          SETTING("values"), list);
        add_column(writer, SLICE("label"), label);
        if (equals)
            add_rename(writer, label, slice_between(equals + 1, end));
        if (!*end)
            return true;
        item = end + 1;
    }
}

static bool write_template(ConfigWriter *writer, const char *value) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value)
        return REFUSE(writer, "%s takes NAME=TEXT, as in 'size={width} {unit}', not '%s'",
                      SETTING("template"), value);
    ConfigElement *column = add_column(writer, SLICE("name"), slice_between(value, equals));
    config_writer_set_attribute(writer, column, SLICE("template"), slice_of(equals + 1));
    return true;
}

static bool has_attribute(const ConfigElement *element, Slice name, Slice value) {
    Slice own = config_element_attribute(element, name);
    return own.data && slice_equal_caseless(own, value);
}

/* The chosen column that has `name` as its label or is written under it; or NULL. */
static ConfigElement *find_column(const ConfigWriter *writer, Slice name) {
    FOR_EACH (element, writer->elements)
        if (element->parent && (has_attribute(element, SLICE("label"), name) ||
                                has_attribute(element, SLICE("name"), name)))
            return element;
    FOR_EACH (map, writer->elements) {
        if (!map->parent || !has_attribute(map, SLICE("to"), name))
            continue;
        FOR_EACH (column, writer->elements)
            if (has_attribute(column, SLICE("label"), config_element_attribute(map, SLICE("from"))))
                return column;
    }
    return NULL;
}

static bool write_default(ConfigWriter *writer, const char *value, bool has_chosen) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value)
        return REFUSE(writer, "%s takes COLUMN=TEXT, not '%s'", SETTING("default"), value);
    Slice name = slice_between(value, equals);
    ConfigElement *column = find_column(writer, name);
    if (!column && has_chosen)
        return writer->failed ||
               REFUSE(writer, "%s names '%.*s', which neither %s nor %s chooses",
                      SETTING("default"), SHOWN(name), SETTING("values"), SETTING("template"));
    if (column && config_element_attribute(column, SLICE("default")).data)
        return REFUSE(writer, "%s is given twice for '%.*s'", SETTING("default"), SHOWN(name));
    config_writer_set_attribute(writer, column ? column : add_column(writer, SLICE("label"), name),
                                SLICE("default"), slice_of(equals + 1));
    return true;
}

bool value_settings_write(ConfigWriter *writer, const TableLookup *settings) {
    const char *const *value = settings->value;
    bool has_chosen = value[TABLE_VALUES] || value[TABLE_TEMPLATE];
    if (value[TABLE_NO_VALUES] && (has_chosen || value[TABLE_DEFAULT]))
        return REFUSE(writer, "%s does not go with %s, %s or %s", SETTING("no-values"),
                      SETTING("values"), SETTING("template"), SETTING("default"));
    if (value[TABLE_NO_VALUES] || (value[TABLE_DEFAULT] && !has_chosen))
        config_writer_set_attribute(writer, config_writer_add(writer, NULL, SLICE("valueMap")),
                                    SLICE("columns"),
                                    value[TABLE_NO_VALUES] ? SLICE("none") : SLICE("all"));
    FOR_EACH (given, settings->given)
        if ((given->id == TABLE_VALUES && !write_values(writer, given->value)) ||
            (given->id == TABLE_TEMPLATE && !write_template(writer, given->value)))
            return false;
    FOR_EACH (given, settings->given)
        if (given->id == TABLE_DEFAULT && !write_default(writer, given->value, has_chosen))
            return false;
    return true;
}
