#include "config/aspire/pipeline_order.h"

#include "config/aspire/components.h"

static size_t shared_depth(const xmlNode *a, const xmlNode *b) {
    size_t depth = 0;
    for (const xmlNode *above = a; above; above = above->parent)
        for (const xmlNode *other = b; other; other = other->parent)
            depth += above == other;
    return depth;
}

/* A name is a path, of which the last step is used. Of several so called, the nearest is meant. */
static Component *find_staged(const Components *components, const xmlNode *stage,
                              const char *path) {
    Component *found = NULL;
    FOR_EACH (component, components->all)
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
} Walk;

static bool take_stage(const Walk *walk, xmlNode *stage) {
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

static bool take_stages(Walk *walk, xmlNode *holder) {
    xmlNode *stages = find_stages(holder);
    walk->has_pipeline |= stages != NULL;
    FOR_CHILDREN (stage, stages)
        if (!take_stage(walk, stage))
            return false;
    return true;
}

static bool walk_pipelines(Walk *walk, xmlNode *root) {
    if (!node_is(root, "component") && !take_stages(walk, root))
        return false;
    FOR_EACH (component, walk->components->all)
        if (component->reading == walk->reading && component->role == ROLE_GROUP &&
            !take_stages(walk, component->node))
            return false;
    return true;
}

/* In a file with no pipeline, a lookup runs where it stands, unless another file's names it. */
static bool add_unstaged(const Walk *walk) {
    const Components *components = walk->components;
    const Warnings *warnings = &walk->reading->options->warnings;
    FOR_EACH (component, components->all) {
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
        Walk walk = {components, &files[i % count].reading, .adding = i >= count};
        if (!walk_pipelines(&walk, xmlDocGetRootElement(files[i % count].document)) ||
            (walk.adding && !add_unstaged(&walk)))
            return false;
    }
    FOR_EACH (component, components->all)
        if (component->role == ROLE_LOOKUP || !component->enabled)
            return true;
    return FAIL_CONFIG(components->error, NOWHERE, "no configuration has a lookup component");
}

bool order_lookups(ConfigFile *files, size_t count, Error *error) {
    Components components = {.error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = components_collect(&components, &files[i].reading,
                                xmlDocGetRootElement(files[i].document));
    ok = ok && add_lookups(&components, files, count);
    free(components.all.items);
    return ok;
}
