#include "config/aspire/components.h"

#include "base/text.h"
#include "config/lookup_elements.h"

const char *after_last(const char *text, char mark) {
    const char *last = strrchr(text, mark);
    return last ? last + 1 : text;
}

bool read_enabled(Reading *reading, xmlNode *node, bool *enabled) {
    Setting enable, disable, element = {0};
    Number on = {.value = true}, off = {0}, inner = {.value = true};
    xmlNode *child = node_child(node, "enable");
    bool ok = node_attribute(reading, node, "enable", &enable) &&
              setting_flag(reading, "enable", enable, &on) &&
              node_attribute(reading, node, "disable", &disable) &&
              setting_flag(reading, "disable", disable, &off) &&
              (!child || node_text(reading, child, &element)) &&
              setting_flag(reading, "enable", element, &inner);
    *enabled = on.value && inner.value && !off.value;
    return ok;
}

static Role role_of(const Component *component) {
    xmlNode *node = component->node;
    const char *factory = component->factory ? after_last(component->factory, ':') : NULL;
    if (factory && strcmp(factory, "aspire-hash-table") == 0)
        return ROLE_LOOKUP;
    if (node_child(node, "components") || node_child(node, "pipelines"))
        return ROLE_GROUP;
    if (factory)
        return strcmp(factory, "aspire-rdb") == 0 ? ROLE_CONNECTION : ROLE_FOREIGN;
    bool connects = node_child(node, "connectionString") || node_child(node, "jdbcUrl");
    return connects && !lookup_recognised(node) ? ROLE_CONNECTION : ROLE_LOOKUP;
}

static bool collect_children(Components *components, Reading *reading, xmlNode *parent) {
    FOR_CHILDREN (child, parent)
        if (!components_collect(components, reading, child))
            return false;
    return true;
}

static bool collect_component(Components *components, Reading *reading, xmlNode *node) {
    bool enabled;
    if (!read_enabled(reading, node, &enabled))
        return false;
    Setting name, factory = {0}, subtype = {0};
    if (!node_attribute(reading, node, "name", &name) ||
        (enabled && !(node_attribute(reading, node, "factoryName", &factory) &&
                      node_attribute(reading, node, "subType", &subtype))))
        return false;
    Component component = {reading,      node,         name.text,
                           factory.text, subtype.text, .enabled = enabled};
    component.role = enabled ? role_of(&component) : ROLE_FOREIGN;
    if (!VECTOR_ADD(components->all, component))
        return FAIL_MEMORY(reading->error);
    return component.role != ROLE_GROUP || collect_children(components, reading, node);
}

bool components_collect(Components *components, Reading *reading, xmlNode *node) {
    if (node_is(node, "component"))
        return collect_component(components, reading, node);
    if (node_is(node, "application") || node_is(node, "components") || node_is(node, "config"))
        return collect_children(components, reading, node);
    /* Aspire keeps many other things in an application, but only components in <components>. */
    if (node->parent->type == XML_ELEMENT_NODE)
        return !node_is(node->parent, "components") || node_unknown(reading, node, "component");
    return FAIL_CONFIG(reading->error, node_place(reading, node),
                       "this is no configuration: its root is <%s>, not <component>, <components> "
                       "or <application>",
                       node_name(node));
}

static bool read_optional(const Component *component, const char *name, Setting *setting) {
    xmlNode *node = node_child(component->node, name);
    return !node || node_text(component->reading, node, setting);
}

/* Aspire's own connection components have many more elements, all about JDBC. */
static bool check_connection_names(const Component *component) {
    const char *const *known = WORDS("connectionString", "user", "password", "enable", "debug");
    if (component->factory || node_child(component->node, "jdbcUrl"))
        return true;
    FOR_CHILDREN (child, component->node) {
        Nearest nearest = {.wanted = slice_of(node_name(child))};
        for (const char *const *name = known; *name; name++)
            nearest_offer(&nearest, *name);
        if (!node_is(child, nearest.best) && !node_is(child, "config"))
            return node_unknown(component->reading, child, nearest.best);
    }
    return true;
}

static bool read_connection(const Component *component, SqlSpec *sql) {
    if (!check_connection_names(component) ||
        !read_optional(component, "connectionString", &sql->connection_string) ||
        !read_optional(component, "user", &sql->user) ||
        !read_optional(component, "password", &sql->password))
        return false;
    return sql->connection_string.text ||
           FAIL_CONFIG(component->reading->error, node_place(component->reading, component->node),
                       "the connection '%s' has no ODBC connectionString, and a jdbcUrl cannot be "
                       "used; add one, or pass --connection "
                       "'%s=Driver=DRIVER;Server=HOST;Database=NAME;UID=USER;PWD={PASSWORD}'",
                       component->name, component->name);
}

static bool resolve_pool(const Components *components, Reading *reading, SqlSpec *sql) {
    const char *name = after_last(sql->pool.text, '/');
    const char *given = pairs_find(&reading->options->connections, slice_of(name));
    if (given) {
        sql->connection_string.text = arena_copy(&reading->config->strings, slice_of(given));
        sql->connection_string.place = sql->pool.place;
        return sql->connection_string.text || FAIL_MEMORY(reading->error);
    }
    const Component *found = NULL;
    FOR_EACH (component, components->all) {
        if (component->role != ROLE_CONNECTION || !component->name ||
            strcmp(component->name, name) != 0)
            continue;
        if (found && found->reading == component->reading)
            return FAIL_CONFIG(reading->error, node_place(component->reading, component->node),
                               "two connections are called '%s'", name);
        /* One in the lookup's own file is preferred, and otherwise the last. */
        if (!found || found->reading != reading)
            found = component;
    }
    return found ? read_connection(found, sql)
                 : FAIL_CONFIG(reading->error, sql->pool.place,
                               "no connection is called '%s'; add a component of that name with a "
                               "connectionString, or pass --connection '%s=ODBC-STRING'",
                               name, name);
}

bool component_add_lookup(const Components *components, const Component *component) {
    Reading *reading = component->reading;
    Config *config = reading->config;
    Place place = node_place(reading, component->node);
    bool writes_elements = component->subtype && strcmp(component->subtype, "default") == 0;
    if (component->subtype && !writes_elements &&
        strcmp(component->subtype, "readOnlyAttribute") != 0)
        return FAIL_CONFIG(reading->error, place,
                           "subType is readOnlyAttribute or default, not '%s'", component->subtype);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "lookup%zu", config->lookups.count + 1);
    const char *name =
        component->name ? component->name : arena_copy(&config->strings, slice_of(numbered));
    if (!name || !VECTOR_ADD(config->lookups, (LookupSpec){.name = name, .place = place}))
        return FAIL_MEMORY(reading->error);
    LookupSpec *lookup = &VECTOR_LAST(config->lookups);
    lookup->write.form.value = writes_elements ? WRITE_SIBLINGS : WRITE_ATTRIBUTES;
    lookup->write.appends = writes_elements;
    return lookup_read(reading, component->node, lookup) &&
           (!lookup->source.sql.pool.text ||
            resolve_pool(components, reading, &lookup->source.sql));
}
