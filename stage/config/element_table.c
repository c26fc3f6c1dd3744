/* The rules for the elements that any lookup may hold, and the functions that read them. */
#include "config/element_table.h"

#include "config/fragment.h"
#include "config/index_type.h"
#include "config/value_map.h"

const char *const on_multiple_words[] = {"last", "first", "fail", "all", "repeat", NULL};
const char *const on_miss_words[] = {"keep", "fail", "drop", "reject", NULL};

READER(read_text) {
    Setting *setting = field;
    if (!node_text(reading, node, setting))
        return false;
    return text_trim(slice_of(setting->text)).size ||
           FAIL_CONFIG(reading->error, setting->place, "%s is empty", node_name(node));
}

/* Import writes this element where the job's result would differ. */
static READER(read_unsettled) {
    (void)field;
    Setting text;
    return node_text(reading, node, &text) &&
           FAIL_CONFIG(reading->error, text.place,
                       "unsettled since the import: %s. Settle that, and then delete this element",
                       text.text);
}

READER(read_flag) {
    Setting text;
    return node_text(reading, node, &text) && setting_flag(reading, rule->name, text, field);
}

READER(read_count) {
    Setting text;
    return node_text(reading, node, &text) && setting_count(reading, rule->name, text, field);
}

/* Not strtod, which follows the host's locale. */
READER(read_seconds) {
    Setting text;
    if (!node_text(reading, node, &text))
        return false;
    Slice number = text_trim(slice_of(text.text));
    double value = 0, unit = 1;
    size_t digits = 0, points = 0;
    for (size_t i = 0; i < number.size; i++) {
        points += number.data[i] == '.';
        if (!is_digit(number.data[i]))
            continue;
        digits++;
        unit /= points ? 10 : 1;
        value = value * (points ? 1 : 10) + (number.data[i] - '0') * unit;
    }
    *(Seconds *)field = (Seconds){value, true};
    return (digits && points <= 1 && digits + points == number.size) ||
           FAIL_CONFIG(reading->error, text.place,
                       "%s must be a number of seconds, such as 60 or 0.5, not '%s'", rule->name,
                       text.text);
}

static READER(read_choice) {
    Setting text;
    return node_text(reading, node, &text) &&
           setting_choice(reading, rule->name, text, rule->words, field);
}

/* For elements that lookup_elements.c or config.c read, or that only Aspire uses. */
static READER(read_nothing) {
    (void)reading, (void)node, (void)field;
    return true;
}

READER(read_path) {
    return read_text(reading, node, rule, field) && setting_resolve_path(reading, field);
}

READER(read_text_or_none) {
    Setting *setting = field;
    if (!read_text(reading, node, rule, setting))
        return false;
    if (slice_equal_caseless(slice_of(setting->text), SLICE("none")))
        setting->text = "";
    return true;
}

static READER(read_list_item) {
    SettingList *list = field;
    Setting item;
    if (!read_text(reading, node, rule, &item))
        return false;
    return VECTOR_ADD(*list, item) || FAIL_MEMORY(reading->error);
}

static bool read_pair(Reading *reading, xmlNode *node, const char *const *names, Pairs *pairs) {
    Setting name, value;
    if (!node_check_bare(reading, node, names) || !node_required(reading, node, names[0], &name) ||
        !node_required(reading, node, names[1], &value))
        return false;
    return VECTOR_ADD(*pairs, (Pair){name.text, value.text, name.place}) ||
           FAIL_MEMORY(reading->error);
}

static READER(read_namespace) {
    Pairs *bindings = field;
    if (!read_pair(reading, node, rule->attributes, bindings))
        return false;
    const Pair *added = &VECTOR_LAST(*bindings);
    Pairs earlier = {.items = bindings->items, .count = bindings->count - 1};
    const char *uri = pairs_find(&earlier, slice_of(added->name));
    if (uri && strcmp(uri, added->value) != 0)
        return FAIL_CONFIG(reading->error, added->place, "the prefix '%s' is already bound to %s",
                           added->name, uri);
    return namespace_check(added, reading->error);
}

bool read_children(Reading *reading, xmlNode *node, const char *name,
                   bool (*read)(Reading *, xmlNode *, void *), void *field) {
    FOR_CHILDREN (child, node)
        if (!(node_is(child, name) ? read(reading, child, field)
                                   : node_unknown(reading, child, name)))
            return false;
    return node_check_no_text(reading, node);
}

static READER(read_value_map) {
    LookupSpec *lookup = field;
    Setting implied;
    if (!node_attribute(reading, node, "columns", &implied) ||
        !setting_choice(reading, "columns", implied, rule->words, &lookup->implied) ||
        !read_children(reading, node, "column", value_map_read_column, field))
        return false;
    if (lookup->implied.value == IMPLIED_NONE && lookup->columns.count)
        return FAIL_CONFIG(reading->error, implied.place,
                           "a valueMap that has columns=\"none\" cannot list any");
    return true;
}

static READER(read_fragment) {
    return fragment_read(reading, node, field);
}

static bool read_rename(Reading *reading, xmlNode *node, void *field) {
    return read_pair(reading, node, WORDS("from", "to"), field);
}

static READER(read_metadata_map) {
    return read_children(reading, node, "map", read_rename, field);
}

static READER(read_condition) {
    LookupSpec *lookup = field;
    Condition condition = {0};
    if (node->properties) {
        if (!node_check_bare(reading, node, rule->attributes) ||
            !node_required(reading, node, "column", &condition.column) ||
            !node_required(reading, node, "equals", &condition.equals))
            return false;
    } else if (!read_text(reading, node, rule, &condition.test)) {
        return false;
    }
    return VECTOR_ADD(lookup->conditions, condition) || FAIL_MEMORY(reading->error);
}

static READER(read_on_multiple) {
    LookupSpec *lookup = field;
    if (!read_choice(reading, node, rule, &lookup->on_multiple))
        return false;
    lookup->repeats_records = lookup->on_multiple.value > MULTIPLE_ALL;
    if (lookup->repeats_records)
        lookup->on_multiple.value = MULTIPLE_ALL;
    return true;
}

READER(read_verbatim) {
    return node_verbatim(reading, node, field);
}

static READER(read_write_as) {
    WriteSpec *write = field;
    Setting form, indent;
    Setting *const settings[] = {&write->element, &write->name_attribute, &write->value_attribute,
                                 &write->before, &indent};
    /* An empty writeAs keeps the form that the component's subType or a fragment implies. */
    return node_attributes(reading, node, rule->attributes, settings) &&
           setting_flag(reading, "indent", indent, &write->indent) &&
           node_text(reading, node, &form) &&
           ((!*form.text && (write->form.value || node_child(node->parent, "fragment"))) ||
            setting_choice(reading, rule->name, form, rule->words, &write->form));
}

static READER(read_match) {
    LookupSpec *lookup = field;
    VECTOR(const char *) words = {0};
    bool ok = true;
    for (const IndexType *const *kind = match_kinds; ok && *kind; kind++)
        ok = VECTOR_ADD(words, (*kind)->word);
    ok = ok && VECTOR_ADD(words, NULL);
    Setting text;
    CHOICE(unsigned) choice = {0};
    ok = ok ? node_text(reading, node, &text) : FAIL_MEMORY(reading->error);
    ok = ok && setting_choice(reading, rule->name, text, words.items, &choice);
    lookup->match = match_kinds[choice.value];
    lookup->match_place = choice.place;
    free(words.items);
    return ok;
}

static const char *const type_words[] = {"text", "number", "date", "url", NULL};

static READER(read_key) {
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
    /* A keyColumn with attributes and no label describes the first column. */
    if (text_trim(slice_of(key.column.text)).size == 0) {
        key.column.text = NULL;
        if (!node->properties)
            return FAIL_CONFIG(reading->error, key.column.place, "keyColumn is empty");
    }
    if (!VECTOR_ADD(lookup->keys, key))
        return FAIL_MEMORY(reading->error);
    /* The new key moves in front of the rangeKeys, which stay last. */
    KeySpec *ranges = lookup->keys.items + lookup_exact_count(lookup) - 1;
    memmove(ranges + 1, ranges, lookup->range_count * sizeof key);
    *ranges = key;
    return true;
}

static READER(read_range) {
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
        !setting_choice(reading, "type", type, type_words, &key.type) ||
        !setting_flag(reading, "trim", trim, &key.trim) ||
        !setting_flag(reading, "startInclude", start_included, &key.start_included) ||
        !setting_flag(reading, "endInclude", end_included, &key.end_included))
        return false;
    lookup->range_count++;
    return VECTOR_ADD(lookup->keys, key) || FAIL_MEMORY(reading->error);
}

/* Reads one NAME=COST of editCosts. False if `item` is neither that nor empty. */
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

static READER(read_costs) {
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

const ElementRule *element_rule_find(const ElementRule *rules, const xmlNode *node,
                                     Nearest *nearest) {
    for (const ElementRule *rule = rules; rule->name; rule++) {
        if (node_is(node, rule->name))
            return rule;
        if (nearest)
            nearest_offer(nearest, rule->name);
    }
    return NULL;
}

const ElementRule element_rules[] = {
    {"initializeFromTabularFile", .read = read_nothing},
    {"initializeFromSQL", .read = read_nothing},
    {"tableFile", read_path, AT(table_file)},
    {"where", read_condition, .repeats = true, .attributes = WORDS("column", "equals")},
    {"initialSize", read_count, AT(initial_size)},
    {"keyColumn", read_key, .repeats = true,
     .attributes = WORDS("from", "type", "format", "documentFormat", "locale", "pattern",
                         "tablePattern", "ignoreCase", "trim", "documentLocale")},
    {"rangeKey", read_range, .repeats = true,
     .attributes = WORDS("from", "type", "format", "documentFormat", "locale", "start", "end",
                         "startInclude", "endInclude", "trim", "documentLocale")},
    {"match", .read = read_match},
    {"spellingThreshold", read_count, AT(fuzzy.threshold)},
    {"editCosts", read_costs, AT(fuzzy.costs)},
    {"includeBestGuesses", read_flag, AT(fuzzy.best_guesses)},
    {"editDistanceField", read_text, AT(fuzzy.distance_field)},
    {"ignoreCase", read_flag, AT(ignore_case)},
    {"removeDiacriticalMarks", read_flag, AT(remove_marks)},
    {"trim", read_flag, AT(trim)},
    {"onMultiple", read_on_multiple, .words = on_multiple_words},
    {"unsettled", read_unsettled, .repeats = true},
    {"matchEmpty", read_flag, AT(match_empty)},
    {"targetElement", read_list_item, AT(targets), .repeats = true},
    {"namespace", read_namespace, AT(namespaces), .repeats = true,
     .attributes = WORDS("prefix", "uri")},

    {"valueMap", .read = read_value_map, .words = WORDS("all", "none"),
     .attributes = WORDS("columns")},
    {"metadataMap", read_metadata_map, AT(renames)},
    {"writeAs", read_write_as, AT(write),
     .words = WORDS("attributes", "text", "children", "siblings"),
     .attributes = WORDS("element", "nameAttribute", "valueAttribute", "before", "indent")},
    {"fragment", read_fragment, AT(fragment)},
    {"valueSeparator", read_verbatim, AT(value_separator)},
    {"onExisting", read_choice, AT(on_existing),
     .words = WORDS("replace", "keep", "fail", "append")},
    {"onMiss", read_choice, AT(on_miss), .words = on_miss_words},
    {"onHit", read_choice, AT(on_hit), .words = on_miss_words},
    {"onNoKey", read_choice, AT(on_no_key), .words = on_miss_words},
    {"recordElement", read_text, AT(record)},

    {"enable", .read = read_nothing},
    {"debug", .read = read_nothing},
    {0},
};
