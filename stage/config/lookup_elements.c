#include "config/lookup_elements.h"

#include "config/fragment.h"
#include "config/index_type.h"
#include "config/source_type.h"
#include "config/validate.h"
#include "config/value_map.h"

#define FOR_EACH_SOURCE_TYPE(type)                                                                 \
    for (const SourceType *const *type##_at = source_types, *(type); ((type) = *type##_at);        \
         type##_at++)

/* The state while one component's elements are read. */
typedef struct {
    Reading *reading;
    LookupSpec *lookup;
    VECTOR(const SourceType *) switched_on, switched_off; /* by Aspire's initializeFrom... */
    VECTOR(const ElementRule *) seen; /* rules already used that may not repeat */
} ComponentReader;

static xmlNode *switch_node(xmlNode *component, const SourceType *type) {
    return type->aspire_switch ? node_child(component, type->aspire_switch) : NULL;
}

/* The element that chooses `type`, or NULL. An element that repeats, as Aspire's file nodes do, may
 * also stand inside its switch. */
static xmlNode *source_node(xmlNode *component, const SourceType *type) {
    xmlNode *node = node_child(component, type->element), *parent = switch_node(component, type);
    bool may_nest = parent && type->elements->repeats;
    return !node && may_nest ? xmlFirstElementChild(parent) : node;
}

bool lookup_recognised(xmlNode *component) {
    FOR_EACH_SOURCE_TYPE (type)
        if (source_node(component, type))
            return true;
    return node_child(component, "targetElement") != NULL;
}

static bool check_known(Reading *reading, xmlNode *node) {
    Nearest nearest = {.wanted = slice_of(node_name(node))};
    FOR_EACH_SOURCE_TYPE (type)
        if (element_rule_find(type->elements, node, &nearest))
            return true;
    return element_rule_find(element_rules, node, &nearest) ||
           node_unknown(reading, node, nearest.best);
}

/* Runs before all else, so that a misspelt element is not reported as a missing one. */
static bool check_names(Reading *reading, xmlNode *parent) {
    FOR_CHILDREN (child, parent)
        if (node_is(child, "config") ? !check_names(reading, child) : !check_known(reading, child))
            return false;
    return node_check_no_text(reading, parent);
}

static bool read_switches(ComponentReader *reader, xmlNode *component) {
    Reading *reading = reader->reading;
    FOR_EACH_SOURCE_TYPE (type) {
        xmlNode *node = switch_node(component, type);
        if (!node || xmlFirstElementChild(node))
            continue;
        Setting text;
        Number on;
        if (!node_text(reading, node, &text) || !setting_flag(reading, node_name(node), text, &on))
            return false;
        if (on.value ? !VECTOR_ADD(reader->switched_on, type)
                     : !VECTOR_ADD(reader->switched_off, type))
            return FAIL_MEMORY(reading->error);
    }
    return true;
}

/* A source that is switched on outranks one that is merely there, as in Aspire. */
static bool may_be_chosen(const ComponentReader *reader, const SourceType *type) {
    FOR_EACH (on, reader->switched_on)
        if (*on == type)
            return true;
    FOR_EACH (off, reader->switched_off)
        if (*off == type)
            return false;
    return reader->switched_on.count == 0;
}

static bool use_source(ComponentReader *reader, const SourceType *type, Place place) {
    SourceSpec *source = &reader->lookup->source;
    source->type = type;
    source->place = place;
    /* One byte more, because calloc may give NULL for a size of 0. */
    source->settings = calloc(1, type->settings_size + 1);
    return source->settings || FAIL_MEMORY(reader->reading->error);
}

static bool choose_configured_source(ComponentReader *reader, xmlNode *component) {
    Reading *reading = reader->reading;
    const SourceSpec *source = &reader->lookup->source;
    FOR_EACH_SOURCE_TYPE (type) {
        xmlNode *node = source_node(component, type);
        if (!may_be_chosen(reader, type))
            continue;
        if (!node && reader->switched_on.count)
            return FAIL_CONFIG(reading->error, node_place(reading, switch_node(component, type)),
                               "%s needs a <%s>", type->aspire_switch, type->element);
        if (node && source->type)
            return FAIL_CONFIG(reading->error, node_place(reading, node),
                               "a lookup has exactly one source, but this has both %s and %s",
                               source->type->element, node_name(node));
        if (node && !use_source(reader, type, node_place(reading, node)))
            return false;
    }
    if (!source->type && !node_child(component, "tableFile"))
        return FAIL_CONFIG(reading->error, reader->lookup->place,
                           "the lookup has no source of rows: it needs a fileName, rows, xmlSource "
                           "or sqlQuery that no initializeFrom... element switches off");
    return true;
}

/* Rows from the calling program outrank any source that the component names. */
static bool choose_source(ComponentReader *reader, xmlNode *component) {
    LookupSpec *lookup = reader->lookup;
    const HostRows *given = NULL;
    FOR_EACH (rows, reader->reading->options->host_rows)
        if (strcmp(rows->lookup, lookup->name) == 0)
            given = rows;
    if (!given)
        return choose_configured_source(reader, component);
    if (!use_source(reader, &callback_source, NOWHERE))
        return false;
    *(HostRows *)lookup->source.settings =
        (HostRows){lookup->name, given->callback, given->context};
    return true;
}

/* Warns of an element of another source, unless that source was replaced or switched off. */
static void warn_of_no_effect(const ComponentReader *reader, const xmlNode *node) {
    const SourceType *chosen = reader->lookup->source.type;
    FOR_EACH (off, reader->switched_off)
        if (element_rule_find((*off)->elements, node, NULL))
            return;
    if (chosen != &callback_source)
        send_warning(&reader->reading->options->warnings, node_place(reader->reading, node),
                     "%s has no effect, because the rows come from %s", node_name(node),
                     chosen ? chosen->element : "tableFile");
}

static bool read_element(ComponentReader *reader, xmlNode *node) {
    Reading *reading = reader->reading;
    LookupSpec *lookup = reader->lookup;
    const ElementRule *rule = element_rule_find(element_rules, node, NULL);
    if (!rule && lookup->source.type)
        rule = element_rule_find(lookup->source.type->elements, node, NULL);
    if (!rule) {
        warn_of_no_effect(reader, node);
        return true;
    }
    FOR_EACH (seen, reader->seen)
        if (*seen == rule)
            return FAIL_CONFIG(reading->error, node_place(reading, node), "%s is given twice",
                               rule->name);
    if (!rule->repeats && !VECTOR_ADD(reader->seen, rule))
        return FAIL_MEMORY(reading->error);
    char *base = rule->in_settings ? lookup->source.settings : (void *)lookup;
    return node_check_attributes(reading, node, rule->attributes) &&
           rule->read(reading, node, rule, base + rule->offset);
}

static bool read_elements(ComponentReader *reader, xmlNode *parent) {
    FOR_CHILDREN (child, parent)
        if (!(node_is(child, "config") ? read_elements(reader, child)
                                       : read_element(reader, child)))
            return false;
    return true;
}

static bool fill_defaults(LookupSpec *lookup, Error *error) {
    lookup->trim.value |= !lookup->trim.given;
    if (lookup->keys.count == 0 && !VECTOR_ADD(lookup->keys, (KeySpec){0}))
        return FAIL_MEMORY(error);
    FOR_EACH (key, lookup->keys) {
        key->ignore_case.value =
            (key->ignore_case.given ? key->ignore_case : lookup->ignore_case).value;
        key->trim.value = (key->trim.given ? key->trim : lookup->trim).value;
        key->from.text = key->from.text ? key->from.text : ".";
        key->document_format = key->document_format.text ? key->document_format : key->format;
    }
    if (!fragment_complete(lookup, error) || !value_map_complete(lookup, error))
        return false;
    lookup->source.file.has_rules = lookup_has_rules(lookup);
    const SourceType *type = lookup->source.type;
    return !type || !type->complete || type->complete(lookup, error);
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
    ComponentReader reader = {.reading = reading, .lookup = lookup};
    lookup->match = &exact_index;
    /* These are CloverETL's defaults. */
    lookup->fuzzy = (FuzzySpec){.threshold.value = 230, .costs.of = {10, 90, 95, 95, 100}};
    bool ok = check_names(reading, component) && read_switches(&reader, component) &&
              choose_source(&reader, component) && read_elements(&reader, component) &&
              add_shared_namespaces(reading, lookup) && fill_defaults(lookup, reading->error) &&
              lookup_check(lookup, &reading->options->warnings, reading->error);
    free(reader.switched_on.items);
    free(reader.switched_off.items);
    free(reader.seen.items);
    return ok;
}

void lookup_free(LookupSpec *lookup) {
    free(lookup->source.settings);
    free(lookup->source.files.items);
    free(lookup->source.xml.labels.items);
    free(lookup->source.xml.selects.items);
    free(lookup->conditions.items);
    free(lookup->keys.items);
    free(lookup->columns.items);
    free(lookup->labels.items);
    free(lookup->fragment.labels.items);
    free(lookup->targets.items);
    free(lookup->namespaces.items);
    free(lookup->renames.items);
}
