#include "config/lookup_elements.h"

#include "base/text.h"
#include "config/key_elements.h"
#include "config/sql_text.h"
#include "config/validate.h"

/* For each kind of source, the element that gives it and Aspire's switch for it. */
static const struct {
    const char *element, *flag;
} sources[SOURCE_KINDS] = {
    [SOURCE_FILE] = {"fileName", "initializeFromTabularFile"},
    [SOURCE_FILES] = {"file", "initializeFromFiles"},
    [SOURCE_ROWS] = {"rows", NULL},
    [SOURCE_XML] = {"xmlSource", NULL},
    [SOURCE_SQL] = {"sqlQuery", "initializeFromSQL"},
};

typedef struct {
    Reading *reading;
    LookupSpec *lookup;
    Number flags[SOURCE_KINDS];
    const xmlNode *seen[MAX_ELEMENTS];
} Walk;

/* Aspire's file nodes may stand inside their switch. */
static xmlNode *source_node(xmlNode *component, size_t kind) {
    xmlNode *node = node_child(component, sources[kind].element);
    xmlNode *flag = kind == SOURCE_FILES ? node_child(component, sources[kind].flag) : NULL;
    return node || !flag ? node : xmlFirstElementChild(flag);
}

bool lookup_recognised(xmlNode *component) {
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        if (source_node(component, kind))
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
        if (node && !xmlFirstElementChild(node) &&
            !(node_text(walk->reading, node, &text) &&
              setting_flag(walk->reading, node_name(node), text, &walk->flags[kind])))
            return false;
    }
    return true;
}

static bool switched_off(const Walk *walk, size_t kind) {
    return walk->flags[kind].given && !walk->flags[kind].value;
}

static bool take_host_rows(const Walk *walk) {
    SourceSpec *source = &walk->lookup->source;
    FOR_EACH (rows, walk->reading->options->host_rows)
        if (strcmp(rows->lookup, walk->lookup->name) == 0) {
            source->kind = SOURCE_HOST;
            source->host = (HostRows){walk->lookup->name, rows->callback, rows->context};
        }
    return source->kind == SOURCE_HOST;
}

/* A source that is switched on outranks one that is merely there, as in Aspire. */
static bool choose_source(Walk *walk, xmlNode *component) {
    Reading *reading = walk->reading;
    bool any_on = false, found = false;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        any_on |= walk->flags[kind].value;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++) {
        xmlNode *node = source_node(component, kind);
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
    if (!found)
        walk->lookup->source.kind = SOURCE_NONE;
    return found || node_child(component, "tableFile") ||
           FAIL_CONFIG(reading->error, walk->lookup->place,
                       "the lookup has no source of rows: it needs a fileName, rows, xmlSource or "
                       "sqlQuery that no initializeFrom... element switches off");
}

/* Whether the element concerns the chosen source. Warns if it was not switched off on purpose. */
static bool applies(const Walk *walk, const ElementRule *rule, const xmlNode *node) {
    SourceKind chosen = walk->lookup->source.kind;
    if (!rule->sources || rule->sources & 1U << chosen)
        return true;
    for (size_t kind = 0; kind < SOURCE_KINDS; kind++)
        if (chosen == SOURCE_HOST || (rule->sources & 1U << kind && switched_off(walk, kind)))
            return false;
    send_warning(&walk->reading->options->warnings, node_place(walk->reading, node),
                 "%s has no effect, because the rows come from %s", rule->name,
                 chosen == SOURCE_NONE ? "tableFile" : sources[chosen].element);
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

static void inherit(FileSpec *file, const FileSpec *shared) {
    file->separator = file->separator.text ? file->separator : shared->separator;
    file->quote = file->quote.text ? file->quote : shared->quote;
    file->escape = file->escape.text ? file->escape : shared->escape;
    file->comment = file->comment.text ? file->comment : shared->comment;
    file->encoding = file->encoding.text ? file->encoding : shared->encoding;
    file->has_labels = file->has_labels.given ? file->has_labels : shared->has_labels;
    file->skip_rows = file->skip_rows.given ? file->skip_rows : shared->skip_rows;
}

static bool fill_defaults(LookupSpec *lookup, Error *error) {
    FOR_EACH (file, lookup->source.files)
        inherit(file, &lookup->source.file);
    lookup->source.xml.namespaces = lookup->namespaces;
    SqlSpec *sql = &lookup->source.sql;
    sql->parameters = sql_count_parameters(sql->query.text);
    sql->max_cached.value = sql->max_cached.given ? sql->max_cached.value : 10000;
    sql->store_misses.value |= !sql->store_misses.given;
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
    for (size_t i = 0; i < smaller(lookup->keys.count, 64); i++)
        if (lookup->keys.items[i].type.value == KEY_NUMBER)
            sql->number_parameters |= UINT64_C(1) << i;
    return true;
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
    lookup->fuzzy = DEFAULT_FUZZY;
    return check_names(reading, component) && read_flags(&walk, component) &&
           (take_host_rows(&walk) || choose_source(&walk, component)) &&
           read_elements(&walk, component) && add_shared_namespaces(reading, lookup) &&
           fill_defaults(lookup, reading->error) &&
           lookup_check(lookup, &reading->options->warnings, reading->error);
}

void lookup_free(LookupSpec *lookup) {
    free(lookup->source.files.items);
    free(lookup->source.xml.labels.items);
    free(lookup->source.xml.selects.items);
    free(lookup->conditions.items);
    free(lookup->keys.items);
    free(lookup->columns.items);
    free(lookup->targets.items);
    free(lookup->namespaces.items);
    free(lookup->renames.items);
}
