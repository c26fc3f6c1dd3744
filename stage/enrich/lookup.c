#include "enrich/lookup.h"

#include "base/name.h"
#include "config/index_type.h"
#include "source/xml.h"

Slice lookup_bound_uri(const Lookup *lookup, Slice name) {
    const char *uri = pairs_find(&lookup->spec->namespaces, name_prefix(name));
    return slice_of(uri ? uri : "");
}

Slice lookup_node_uri(const Lookup *lookup, const FragmentNode *node) {
    return node->uri ? slice_of(node->uri) : lookup_bound_uri(lookup, node->name);
}

/* Has each target come with the namespace bindings that writing the prefix will need. */
static bool watch(Lookup *lookup, WrittenPrefix written, Error *error) {
    FOR_EACH (watched, lookup->targets.prefixes)
        if (slice_equal(watched->prefix, written.prefix) && slice_equal(watched->uri, written.uri))
            return true;
    return VECTOR_ADD(lookup->targets.prefixes, written) || FAIL_MEMORY(error);
}

static bool watch_prefix(Lookup *lookup, Setting name, Error *error) {
    Slice text = slice_of(name.text ? name.text : ""), prefix = name_prefix(text);
    return prefix.size == 0 || slice_is(prefix, "xml") ||
           watch(lookup, (WrittenPrefix){prefix, lookup_bound_uri(lookup, text)}, error);
}

/* An element with no prefix is watched too, since the default namespace tells whether an existing
 * element is the same. */
static bool watch_fragment(Lookup *lookup, const FragmentNode *node, Error *error) {
    for (; node; node = node->next) {
        for (const FragmentNode *own = node->declarations; own; own = own->next)
            if (!watch(lookup, (WrittenPrefix){own->name, slice_of(own->uri)}, error))
                return false;
        WrittenPrefix written = {name_prefix(node->name), lookup_node_uri(lookup, node)};
        if (!watch(lookup, written, error) || !watch_fragment(lookup, node->attributes, error) ||
            !watch_fragment(lookup, node->children, error))
            return false;
    }
    return true;
}

static bool watch_prefixes(Lookup *lookup, Error *error) {
    const WriteSpec *write = &lookup->spec->write;
    lookup->targets.prefixes_outside = write->form.value == WRITE_SIBLINGS;
    if (lookup->spec->fragment.nodes)
        return watch_fragment(lookup, lookup->spec->fragment.nodes, error);
    FOR_EACH (column, lookup->spec->columns)
        if (column->template && !write->element.text && !watch_prefix(lookup, column->label, error))
            return false;
    FOR_EACH (rename, lookup->spec->renames)
        if (!write->element.text &&
            !watch_prefix(lookup, (Setting){rename->value, rename->place}, error))
            return false;
    return (write->element.text ||
            watch_prefix(lookup, lookup->spec->fuzzy.distance_field, error)) &&
           watch_prefix(lookup, write->element, error) &&
           watch_prefix(lookup, write->name_attribute, error) &&
           watch_prefix(lookup, write->value_attribute, error);
}

static bool compile_targets(Lookup *lookup, bool whole_tree, Error *error) {
    const LookupSpec *spec = lookup->spec;
    Query *query = &lookup->targets;
    SettingList parts = {0};
    if (!VECTOR_RESERVE(parts, spec->keys.count))
        return FAIL_MEMORY(error);
    FOR_EACH (key, spec->keys)
        parts.items[parts.count++] = key->from;
    QuerySpec query_spec = {&spec->targets, &parts, &spec->namespaces, .whole_tree = whole_tree,
                            .all_nodes = true};
    bool ok = query_compile(query, &query_spec, error);
    free(parts.items);
    query->wants_origins = lookup_resolves_urls(spec);
    query->has_url_keys = lookup_has_url_keys(spec);
    query->needs_end = spec->write.form.value == WRITE_TEXT
                           ? query->selects_elements
                           : spec->write.form.value != WRITE_ATTRIBUTES;
    return ok && watch_prefixes(lookup, error);
}

static bool compile_records(Lookup *lookup, Error *error) {
    const LookupSpec *spec = lookup->spec;
    Query *query = &lookup->records;
    Setting record = spec->record;
    SettingList targets = {&record, 1, 1}, parts = {0};
    if (!query_compile(
            query, &(QuerySpec){&targets, &parts, &spec->namespaces, .whole_tree = false}, error))
        return false;
    query->needs_end = query->holds_prolog = true;
    query->wants_scope = spec_policy_with(spec, MISS_REJECT) != NULL;
    return !query->selects_attributes ||
           FAIL_CONFIG(error, record.place, "recordElement must select elements; '%s' does not",
                       record.text);
}

/* Each run opens KeyBuilders of its own, but a fault in their settings should be found now. */
static bool check_keys(const LookupSpec *spec, Error *error) {
    KeyBuilder key_builder = {0};
    bool ok = key_builder_open(&key_builder, spec, SIDE_DOCUMENT, error);
    key_builder_close(&key_builder);
    return ok;
}

bool lookup_prepare(Lookup *lookup, const LookupSpec *spec, const Options *options, Error *error) {
    bool whole_tree = options->engine == ENGINE_TREE;
    lookup->spec = spec;
    lookup->target_stats = calloc(spec->targets.count, sizeof *lookup->target_stats);
    if (!lookup->target_stats || (options->explain_misses && !(lookup->misses = misses_new())))
        return FAIL_MEMORY(error);
    return check_keys(spec, error) && compile_targets(lookup, whole_tree, error) &&
           (!spec->record.text || compile_records(lookup, error)) &&
           (!source_is_document(&spec->source) ||
            xml_rows_compile(&lookup->rows, &spec->source.xml, whole_tree, error));
}

void lookup_release(Lookup *lookup) {
    for (size_t i = 0; lookup->target_stats && i < lookup->spec->targets.count; i++)
        buffer_free(&lookup->target_stats[i].paths);
    free(lookup->target_stats);
    buffer_free(&lookup->record_stats.paths);
    misses_free(lookup->misses);
    query_free(&lookup->targets);
    query_free(&lookup->records);
    query_free(&lookup->rows);
}

void lookup_warn_unreadable(const KeyBuilder *key_builder, const Warnings *warnings, Place place) {
    Error why;
    key_builder_explain_unreadable(key_builder, &why);
    send_warning(warnings, place, "%s; such keys find no row, and are counted as unreadable",
                 why.message);
}

const char *lookup_stopping_policy(const Lookup *lookup) {
    const Counts *counts = &lookup->counts;
    if (lookup->spares_misses && counts->misses + counts->unreadable)
        return "onMiss";
    if (counts->spared)
        return "onHit";
    return counts->spared_keyless ? "onNoKey" : NULL;
}

bool result_fits_header(const LookupResult *result) {
    const Table *table = result->table;
    Slice key = result->keys->items[result->next - 1], header = table->header_key;
    if (!header.data)
        return false;
    if (lookup_result_is_hit(result))
        return table->header_is_prefix && slice_starts(key, header) && result->matches.count &&
               row_key(result->matches.items->row).size < header.size;
    Slice label = table->header->labels[table->key_cell];
    if (label.size && slice_equal(result->shown->items[result->next - 1], label))
        return true;
    return header.size &&
           (table->header_is_prefix ? slice_starts(key, header) : slice_equal(key, header));
}

void warn_of_header_as_row(const LookupResult *result, const Warnings *warnings, Place place) {
    Slice key = result->shown->items[result->next - 1];
    Slice label = result->table->header->labels[result->table->key_cell];
    send_warning(warnings, place,
                 "the key '%.*s' %s, but %s the label of the table's key column; if the table has "
                 "no header, set hasColumnLabels to false (%s)",
                 SHOWN(key), lookup_result_is_hit(result) ? "found a shorter row" : "missed",
                 slice_equal(key, label) ? "is" : "fits", SETTING("no-header"));
}
