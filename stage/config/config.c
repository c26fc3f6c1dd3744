/* Parses each configuration, and finds the lookups among its components. They run in the order of
 * Aspire's pipelines, or else in the order of the files. */
#include "config/config.h"

#include "base/file.h"
#include "base/text.h"
#include "config/lookup_elements.h"

#include <unistd.h>

/* A configuration that has been parsed. */
typedef struct {
    Reading reading;
    xmlDoc *document;
} ConfigFile;

typedef enum { ROLE_LOOKUP, ROLE_CONNECTION, ROLE_GROUP, ROLE_FOREIGN } Role;

typedef struct {
    Reading *reading;
    xmlNode *node;
    const char *name; /* NULL if it has none */
    const char *factory, *subtype;
    Role role;
    bool enabled;
    bool staged; /* a pipeline's <stage> names this component */
} Component;

typedef VECTOR(Component) Components;

/* What follows the last `mark`: a path's last step, or the artifact of group:artifact. */
static const char *after_last(const char *text, char mark) {
    const char *last = strrchr(text, mark);
    return last ? last + 1 : text;
}

/* Reads the attributes and the element that can switch a component or a <stage> off. */
static bool read_enabled(Reading *reading, xmlNode *node, bool *enabled) {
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

static bool components_collect(Components *components, Reading *reading, xmlNode *node);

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
    Component component = {.reading = reading,
                           .node = node,
                           .name = name.text,
                           .factory = factory.text,
                           .subtype = subtype.text,
                           .enabled = enabled};
    component.role = enabled ? role_of(&component) : ROLE_FOREIGN;
    if (!VECTOR_ADD(*components, component))
        return FAIL_MEMORY(reading->error);
    return component.role != ROLE_GROUP || collect_children(components, reading, node);
}

/* Adds the components at and below `node`. */
static bool components_collect(Components *components, Reading *reading, xmlNode *node) {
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
                       "used; add one, or pass %s "
                       "'%s=Driver=DRIVER;Server=HOST;Database=NAME;UID=USER;PWD={PASSWORD}'",
                       component->name, SETTING("connection"), component->name);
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
    FOR_EACH (component, *components) {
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
    if (found)
        return read_connection(found, sql);
    return FAIL_CONFIG(reading->error, sql->pool.place,
                       "no connection is called '%s'; add a component of that name with a "
                       "connectionString, or pass %s '%s=ODBC-STRING'",
                       name, SETTING("connection"), name);
}

/* Reads a lookup component into the Config, and resolves its connectionPoolName. */
static bool component_add_lookup(const Components *components, const Component *component) {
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

/* How many ancestors two nodes share. */
static size_t shared_depth(const xmlNode *a, const xmlNode *b) {
    size_t depth = 0;
    for (const xmlNode *above = a; above; above = above->parent)
        for (const xmlNode *other = b; other; other = other->parent)
            depth += above == other;
    return depth;
}

/* The component that the last step of `path` names. Of several, the one nearest to `stage`. */
static Component *find_staged(const Components *components, const xmlNode *stage,
                              const char *path) {
    Component *found = NULL;
    FOR_EACH (component, *components)
        if (component->name && strcmp(component->name, after_last(path, '/')) == 0 &&
            (!found || shared_depth(component->node, stage) > shared_depth(found->node, stage)))
            found = component;
    return found;
}

/* Pipelines are walked twice: to learn which components they name, and then to add those. */
typedef struct {
    const Components *components;
    Reading *reading;
    bool adding;
    bool has_pipeline;
} PipelineWalk;

static bool take_stage(const PipelineWalk *walk, xmlNode *stage) {
    Reading *reading = walk->reading;
    bool enabled;
    Setting path;
    if (!node_is(stage, "stage"))
        return node_unknown(reading, stage, "stage");
    if (!read_enabled(reading, stage, &enabled) ||
        !node_required(reading, stage, "component", &path))
        return false;
    Component *component = find_staged(walk->components, stage, path.text);
    if (component)
        component->staged = true;
    if (!walk->adding || !enabled)
        return true;
    if (component)
        return component->role != ROLE_LOOKUP || component_add_lookup(walk->components, component);
    if (!strchr(path.text, '/'))
        return FAIL_CONFIG(reading->error, path.place, "no component is called '%s'", path.text);
    send_warning(&reading->options->warnings, path.place,
                 "skipping the stage '%s', whose component is in none of these files", path.text);
    return true;
}

/* The stages of the default pipeline under `holder`, or else of the first; NULL if it has none. */
static xmlNode *find_stages(xmlNode *holder) {
    xmlNode *pipelines = node_child(holder, "pipelines"), *chosen = NULL;
    FOR_CHILDREN (pipeline, pipelines) {
        xmlChar *is_default = xmlGetNoNsProp(pipeline, BAD_CAST "default");
        if (!chosen || slice_equal_caseless(slice_of_xml(is_default), SLICE("true")))
            chosen = pipeline;
        xmlFree(is_default);
    }
    return chosen ? node_child(chosen, "stages") : NULL;
}

static bool take_stages(PipelineWalk *walk, xmlNode *holder) {
    xmlNode *stages = find_stages(holder);
    walk->has_pipeline |= stages != NULL;
    FOR_CHILDREN (stage, stages)
        if (!take_stage(walk, stage))
            return false;
    return true;
}

static bool walk_pipelines(PipelineWalk *walk, xmlNode *root) {
    if (!node_is(root, "component") && !take_stages(walk, root))
        return false;
    FOR_EACH (component, *walk->components)
        if (component->reading == walk->reading && component->role == ROLE_GROUP &&
            !take_stages(walk, component->node))
            return false;
    return true;
}

/* Adds the lookups of a file that has no pipeline, except those that another file's pipeline names.
 * Warns of components that are skipped. */
static bool add_unstaged(const PipelineWalk *walk) {
    const Components *components = walk->components;
    const Warnings *warnings = &walk->reading->options->warnings;
    FOR_EACH (component, *components) {
        if (component->reading != walk->reading || !component->enabled)
            continue;
        Place place = node_place(component->reading, component->node);
        const char *name = component->name ? component->name : "";
        if (component->role == ROLE_FOREIGN)
            send_warning(warnings, place, "skipping the component '%s': %s is not a lookup", name,
                         component->factory);
        if (component->role != ROLE_LOOKUP || component->staged)
            continue;
        if (walk->has_pipeline)
            send_warning(warnings, place,
                         "skipping the lookup '%s', which is no stage of the pipeline", name);
        else if (!component_add_lookup(components, component))
            return false;
    }
    return true;
}

static bool add_lookups(const Components *components, ConfigFile *files, size_t count) {
    for (size_t i = 0; i < count * 2; i++) {
        PipelineWalk walk = {components, &files[i % count].reading, .adding = i >= count};
        if (!walk_pipelines(&walk, xmlDocGetRootElement(files[i % count].document)) ||
            (walk.adding && !add_unstaged(&walk)))
            return false;
    }
    FOR_EACH (component, *components)
        if (component->role == ROLE_LOOKUP || !component->enabled)
            return true;
    return FAIL_CONFIG(files->reading.error, NOWHERE, "no configuration has a lookup component");
}

static bool parse(ConfigFile *file, Slice text) {
    file->document = dom_parse(text, file->reading.file, file->reading.error);
    return file->document != NULL;
}

/* Relative paths start at the option "home", else $ASPIRE_HOME, else the file's own folder.
 * Those of a TableLookup start at the working directory. */
static bool find_home(Reading *reading, const Origin *origin) {
    reading->home = origin->is_table ? NULL : reading->options->home;
    if (reading->home || origin->text || !origin->name)
        return true;
    reading->home = getenv("ASPIRE_HOME");
    if (reading->home && *reading->home)
        return true;
    reading->home = arena_copy(&reading->config->strings, path_folder(origin->name));
    return reading->home || FAIL_MEMORY(reading->error);
}

static bool open_file(ConfigFile *file, const Origin *origin) {
    Reading *reading = &file->reading;
    if (origin->name) {
        reading->file = arena_copy(&reading->config->strings, slice_of(origin->name));
        if (!reading->file || (!origin->text && !VECTOR_ADD(reading->config->files, reading->file)))
            return FAIL_MEMORY(reading->error);
    }
    if (!find_home(reading, origin))
        return false;
    if (origin->text)
        return parse(file, slice_of(origin->text));
    Buffer text = {0};
    bool ok = file_read(origin->name, "the configuration", &text, reading->error) &&
              parse(file, buffer_slice(&text));
    buffer_free(&text);
    return ok;
}

static bool check_host_rows(const Config *config, const Options *options, Error *error) {
    FOR_EACH (rows, options->host_rows) {
        bool used = false;
        FOR_EACH (lookup, config->lookups)
            used |= strcmp(lookup->name, rows->lookup) == 0;
        if (!used)
            return FAIL_CONFIG(error, NOWHERE,
                               "rows are given for '%s', but no lookup is called that",
                               rows->lookup);
    }
    return true;
}

bool config_read(Config *config, const Options *options, Error *error) {
    size_t count = options->origins.count;
    if (count == 0)
        return FAIL_CONFIG(error, NOWHERE, "no configuration was given, and no table");
    ConfigFile *files = calloc(count, sizeof *files);
    if (!files)
        return FAIL_MEMORY(error);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        files[i].reading = (Reading){.options = options, .config = config, .error = error};
        ok = open_file(&files[i], &options->origins.items[i]);
    }
    Components components = {0};
    for (size_t i = 0; ok && i < count; i++)
        ok = components_collect(&components, &files[i].reading,
                                xmlDocGetRootElement(files[i].document));
    ok = ok && add_lookups(&components, files, count) && check_host_rows(config, options, error);
    free(components.items);
    for (size_t i = 0; i < count; i++)
        xmlFreeDoc(files[i].document);
    free(files);
    return ok;
}

void config_free(Config *config) {
    FOR_EACH (lookup, config->lookups)
        lookup_free(lookup);
    free(config->lookups.items);
    free(config->files.items);
    FOR_EACH (descriptor, config->table_copies)
        close(*descriptor);
    free(config->table_copies.items);
    arena_free(&config->strings);
}
