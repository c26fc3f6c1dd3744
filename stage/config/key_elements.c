#include "config/key_elements.h"

#include "base/text.h"

const char *const XXX[] = {"exact", "fuzzy", "prefix", "domain", "cidr", NULL};
static const char *const type_words[] = {"text", "number", "date", NULL};

bool read_key(Reading *reading, xmlNode *node, const ElementRule *rule, void *field) {
    LookupSpec *lookup = field;
    KeySpec key = {0};
    Setting type, ignore_case, trim;
    Setting *const settings[] = {&key.from,
                                 &type,
                                 &key.format,
                                 &key.document_format,
                                 &key.locale,
                                 &key.pattern,
                                 &key.table_pattern,
                                 &ignore_case,
                                 &trim,
                                 &key.document_locale};
    if (!node_text(reading, node, &key.column) ||
        !node_attributes(reading, node, rule->attributes, settings) ||
        !setting_choice(reading, "type", type, type_words, &key.type) ||
        !setting_flag(reading, "ignoreCase", ignore_case, &key.ignore_case) ||
        !setting_flag(reading, "trim", trim, &key.trim))
        return false;
    /* With attributes and no label it describes the default column. */
    if (text_trim(slice_of(key.column.text)).size == 0) {
        key.column.text = NULL;
        if (!node->properties)
            return FAIL_CONFIG(reading->error, key.column.place, "keyColumn is empty");
    }
    if (!VECTOR_ADD(lookup->keys, key))
        return FAIL_MEMORY(reading->error);
    KeySpec *ranges = lookup->keys.items + lookup_exact_count(lookup) - 1;
    memmove(ranges + 1, ranges, lookup->range_count * sizeof key);
    *ranges = key;
    return true;
}

bool read_range(Reading *reading, xmlNode *node, const ElementRule *rule, void *field) {
    LookupSpec *lookup = field;
    KeySpec key = {.column.place = node_place(reading, node),
                   .type.value = KEY_NUMBER,
                   .start_included.value = true};
    Setting type, start_included, end_included, trim;
    Setting *const settings[] = {
        &key.from,           &type,    &key.format,     &key.document_format, &key.locale,
        &key.start,          &key.end, &start_included, &end_included,        &trim,
        &key.document_locale};
    if (!node_check_bare(reading, node, rule->attributes) ||
        !node_attributes(reading, node, rule->attributes, settings) ||
        !node_required(reading, node, "start", &key.start) ||
        !node_required(reading, node, "end", &key.end) ||
        !setting_choice(reading, "type", type, type_words, &key.type) ||
        !setting_flag(reading, "trim", trim, &key.trim) ||
        !setting_flag(reading, "startInclude", start_included, &key.start_included) ||
        !setting_flag(reading, "endInclude", end_included, &key.end_included))
        return false;
    lookup->range_count++;
    return VECTOR_ADD(lookup->keys, key) || FAIL_MEMORY(reading->error);
}

static bool set_cost(Costs *costs, Slice item) {
    static const char *const names[COST_COUNT] = {"CASE", "TRANSPOSE", "DELETE", "INSERT",
                                                  "REPLACE"};
    const char *equals = memchr(item.data, '=', item.size);
    for (size_t i = 0; equals && i < COST_COUNT; i++)
        if (slice_equal_caseless(text_trim(slice_between(item.data, equals)), slice_of(names[i])))
            return text_to_count(text_trim(slice_between(equals + 1, slice_end(item))),
                                 &costs->of[i]) &&
                   costs->of[i] <= MAX_COST;
    return item.size == 0;
}

bool read_costs(Reading *reading, xmlNode *node, const ElementRule *rule, void *field) {
    Setting list;
    if (!node_text(reading, node, &list))
        return false;
    ((Costs *)field)->given = true;
    for (const char *at = list.text; *at; at += *at == ';') {
        Slice item = {at, strcspn(at, ";")};
        if (!set_cost(field, text_trim(item)))
            return FAIL_CONFIG(
                reading->error, list.place,
                "%s gives CASE, TRANSPOSE, DELETE, INSERT or REPLACE a cost from 0 to %d, "
                "as in CASE=10;DELETE=95, not '%.*s'",
                rule->name, MAX_COST, SHOWN(item));
        at += item.size;
    }
    return true;
}
