#include "config/lookup.h"

#include "config/elements.h"

#include "base/text.h"

/* For each kind of source, the element that gives it and Aspire's switch for it. */
static const struct {
    const char *element, *flag;
} sources[SOURCE_KINDS] = {
    [SOURCE_FILE] = {"fileName", "initializeFromTabularFile"},
    [SOURCE_SQL] = {"sqlQuery", "initializeFromSQL"},
};

typedef struct {
    Reading *reading;
    LookupSpec *lookup;
    Number flags[SOURCE_KINDS];
    const xmlNode *seen[MOST_ELEMENTS];
} Walk;

bool lookup_recognised(xmlNode *component) {
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        if (node_child(component, sources[kind].element))
            return true;
    return node_child(component, "targetElement") != NULL;
}

static const ElementRule *find_rule(Reading *reading, xmlNode *node) {
    Nearest nearest = {.wanted = slice_of(node_name(node))};
    for (const ElementRule *rule = element_rules; rule->name; rule++) {
        if (node_is(node, rule->name))
            return rule;
        nearest_offer(&nearest, rule->name);
    }
    node_unknown(reading, node, nearest.best);
    return NULL;
}

/* Comes first, so that a misspelt element is not reported as a missing one. */
static bool check_names(Reading *reading, xmlNode *parent) {
    FOR_CHILDREN (child, parent)
        if (node_is(child, "config") ? !check_names(reading, child) : !find_rule(reading, child))
            return false;
    return node_check_no_text(reading, parent);
}

static bool read_flags(Walk *walk, xmlNode *component) {
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++) {
        xmlNode *node = sources[kind].flag ? node_child(component, sources[kind].flag) : NULL;
        Setting text;
        if (node && !(node_text(walk->reading, node, &text) &&
                      setting_flag(walk->reading, node_name(node), text, &walk->flags[kind])))
            return false;
    }
    return true;
}

static bool switched_off(const Walk *walk, size_t kind) {
    return walk->flags[kind].given && !walk->flags[kind].value;
}

/* A source that is switched on outranks one that is merely there, as in Aspire. */
static bool choose_source(Walk *walk, xmlNode *component) {
    Reading *reading = walk->reading;
    bool any_on = false, found = false;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        any_on |= walk->flags[kind].value;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++) {
        xmlNode *node = node_child(component, sources[kind].element);
        if (walk->flags[kind].value && !node)
            return FAIL_CONFIG(reading->error, walk->flags[kind].place, "%s needs a <%s>",
                               sources[kind].flag, sources[kind].element);
        if (!node || switched_off(walk, kind) || (any_on && !walk->flags[kind].value))
            continue;
        if (found)
            return FAIL_CONFIG(reading->error, node_place(reading, node),
                               "a lookup has exactly one source, but this has both %s and %s",
                               sources[walk->lookup->source.kind].element, node_name(node));
        walk->lookup->source.kind = (SourceKind)kind;
        found = true;
    }
    return found || FAIL_CONFIG(reading->error, walk->lookup->place,
                                "the lookup has no source of rows: it needs a fileName or a "
                                "sqlQuery that no initializeFrom... element switches off");
}

/* Whether the element concerns the chosen source. Warns if it was not switched off on purpose. */
static bool applies(const Walk *walk, const ElementRule *rule, const xmlNode *node) {
    SourceKind chosen = walk->lookup->source.kind;
    if (!rule->sources || rule->sources & 1U << chosen)
        return true;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        if (rule->sources & 1U << kind && switched_off(walk, kind))
            return false;
    send_warning(&walk->reading->options->warnings, node_place(walk->reading, node),
                 "%s has no effect, because the rows come from %s", rule->name,
                 sources[chosen].element);
    return false;
}

static bool read_element(Walk *walk, xmlNode *node) {
    Reading *reading = walk->reading;
    const ElementRule *rule = find_rule(reading, node);
    if (!rule || !applies(walk, rule, node))
        return rule != NULL;
    const xmlNode **seen = &walk->seen[rule - element_rules];
    if (*seen && !rule->repeats)
        return FAIL_CONFIG(reading->error, node_place(reading, node), "%s is given twice",
                           rule->name);
    *seen = node;
    return node_check_attributes(reading, node, rule->attributes) &&
           rule->read(reading, node, rule, (char *)walk->lookup + rule->offset);
}

static bool read_elements(Walk *walk, xmlNode *parent) {
    FOR_CHILDREN (child, parent)
        if (!(node_is(child, "config") ? read_elements(walk, child) : read_element(walk, child)))
            return false;
    return true;
}

static bool check_connection(const SqlSpec *sql, Error *error) {
    if (sql->connection_string.text && sql->pool.text)
        return FAIL_CONFIG(error, sql->pool.place,
                           "give either connectionString or connectionPoolName, not both");
    if (!sql->connection_string.text && !sql->pool.text)
        return FAIL_CONFIG(error, sql->query.place,
                           "sqlQuery needs a connectionString or a connectionPoolName");
    return true;
}

static bool check_whole(const LookupSpec *lookup, Error *error) {
    if (lookup->targets.count == 0)
        return FAIL_CONFIG(error, lookup->place,
                           "the lookup needs a targetElement: the XPath of the elements to enrich");
    return lookup->source.kind != SOURCE_SQL || check_connection(&lookup->source.sql, error);
}

/* Bindings from the options come last, so that they win. */
static bool add_shared_namespaces(Reading *reading, LookupSpec *lookup) {
    Arena *strings = &reading->config->strings;
    FOR_EACH (given, reading->options->namespaces) {
        Pair copy = {arena_copy(strings, slice_of(given->name)),
                     arena_copy(strings, slice_of(given->value)), NOWHERE};
        if (!copy.name || !copy.value || !VECTOR_ADD(lookup->namespaces, copy))
            return FAIL_MEMORY(reading->error);
    }
    return true;
}

bool lookup_read(Reading *reading, xmlNode *component, LookupSpec *lookup) {
    Walk walk = {.reading = reading, .lookup = lookup};
    return check_names(reading, component) && read_flags(&walk, component) &&
           choose_source(&walk, component) && read_elements(&walk, component) &&
           check_whole(lookup, reading->error) && add_shared_namespaces(reading, lookup);
}

void lookup_free(LookupSpec *lookup) {
    free(lookup->columns.items);
    free(lookup->targets.items);
    free(lookup->namespaces.items);
    free(lookup->renames.items);
}
