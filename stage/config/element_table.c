#include "config/element_table.h"

#include "base/convert.h"
#include "base/text.h"
#include "config/key_elements.h"

const char *const on_multiple_words[] = {"last", "first", "fail", "all", NULL};
const char *const on_miss_words[] = {"keep", "fail", "drop", "reject", NULL};

#define READER(name)                                                                               \
    static bool name(Reading *reading, xmlNode *node,                                              \
                     __attribute__((unused)) const ElementRule *rule, void *field)

READER(read_text) {
    Setting *setting = field;
    return node_text(reading, node, setting) &&
           (text_trim(slice_of(setting->text)).size ||
            FAIL_CONFIG(reading->error, setting->place, "%s is empty", node_name(node)));
}

READER(read_flag) {
    Setting text;
    return node_text(reading, node, &text) && setting_flag(reading, rule->name, text, field);
}

READER(read_count) {
    Setting text;
    return node_text(reading, node, &text) && setting_count(reading, rule->name, text, field);
}

READER(read_choice) {
    Setting text;
    return node_text(reading, node, &text) &&
           setting_choice(reading, rule->name, text, rule->words, field);
}

/* For switches that are read elsewhere, or that mean something only inside Aspire. */
READER(read_nothing) {
    (void)reading, (void)node, (void)field;
    return true;
}

READER(read_path) {
    return read_text(reading, node, rule, field) && setting_resolve_path(reading, field);
}

READER(read_encoding) {
    Setting *name = field;
    return read_text(reading, node, rule, name) &&
           (encoding_is_known(name->text) ||
            FAIL_CONFIG(reading->error, name->place, "unknown encoding '%s'", name->text));
}

static bool is_one_character(const char *text) {
    size_t end = 0;
    return *text && *text != '\n' && *text != '\r' && text_next(slice_of(text), &end) > 0 &&
           !text[end];
}

/* XML cannot hold most control characters, so they are given by number, as in U+001F. */
static bool spell_control(Reading *reading, Setting *separator) {
    const char *text = separator->text;
    if (strncmp(text, "U+00", 4) != 0 || strspn(text + 4, "0123456789ABCDEFabcdef") != 2 || text[6])
        return true;
    char control = (char)strtol(text + 4, NULL, 16);
    if (control > 0)
        separator->text = arena_copy(&reading->config->strings, (Slice){&control, 1});
    return separator->text || FAIL_MEMORY(reading->error);
}

READER(read_separator) {
    static const char *const named[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"comma", ","}, {"semicolon", ";"}};
    Setting *separator = field;
    if (!node_text(reading, node, separator) || !spell_control(reading, separator))
        return false;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (slice_equal_caseless(slice_of(separator->text), slice_of(named[i][0])))
            separator->text = named[i][1];
    return is_one_character(separator->text) ||
           FAIL_CONFIG(reading->error, separator->place,
                       "separator is tab, comma, semicolon or one character, not '%s'",
                       separator->text);
}

/* The word "none" becomes an empty text. */
READER(read_text_or_none) {
    Setting *setting = field;
    if (!read_text(reading, node, rule, setting))
        return false;
    if (slice_equal_caseless(slice_of(setting->text), SLICE("none")))
        setting->text = "";
    return true;
}

READER(read_character_or_none) {
    Setting *setting = field;
    if (!read_text_or_none(reading, node, rule, setting))
        return false;
    if (slice_equal_caseless(slice_of(setting->text), SLICE("backslash")))
        setting->text = "\\";
    if (*setting->text && (!is_one_character(setting->text) || setting->text[1]))
        return FAIL_CONFIG(reading->error, setting->place,
                           "%s is none or one ASCII character, not '%s'", rule->name,
                           setting->text);
    return true;
}

READER(read_list_item) {
    SettingList *list = field;
    Setting item;
    return read_text(reading, node, rule, &item) &&
           (VECTOR_ADD(*list, item) || FAIL_MEMORY(reading->error));
}

static bool read_pair(Reading *reading, xmlNode *node, const char *const *names, Pairs *pairs) {
    Setting name, value;
    return node_check_bare(reading, node, names) && node_required(reading, node, names[0], &name) &&
           node_required(reading, node, names[1], &value) &&
           (VECTOR_ADD(*pairs, (Pair){name.text, value.text, name.place}) ||
            FAIL_MEMORY(reading->error));
}

READER(read_namespace) {
    Pairs *bindings = field;
    Pairs earlier = *bindings;
    if (!read_pair(reading, node, rule->attributes, bindings))
        return false;
    const Pair *added = &VECTOR_LAST(*bindings);
    earlier.items = bindings->items;
    const char *uri = pairs_find(&earlier, slice_of(added->name));
    if (uri && strcmp(uri, added->value) != 0)
        return FAIL_CONFIG(reading->error, added->place, "the prefix '%s' is already bound to %s",
                           added->name, uri);
    return namespace_check(added, reading->error);
}

/* Reads each child of `node`, all of which must be called `name`. */
static bool read_children(Reading *reading, xmlNode *node, const char *name,
                          bool (*read)(Reading *, xmlNode *, void *), void *field) {
    FOR_CHILDREN (child, node)
        if (!(node_is(child, name) ? read(reading, child, field)
                                   : node_unknown(reading, child, name)))
            return false;
    return node_check_no_text(reading, node);
}

static bool read_column(Reading *reading, xmlNode *node, void *field) {
    LookupSpec *lookup = field;
    ColumnSpec column;
    return node_check_bare(reading, node, WORDS("label", "default")) &&
           node_attribute(reading, node, "default", &column.fallback) &&
           node_required(reading, node, "label", &column.label) &&
           (VECTOR_ADD(lookup->columns, column) || FAIL_MEMORY(reading->error));
}

READER(read_value_map) {
    LookupSpec *lookup = field;
    Setting implied;
    return node_attribute(reading, node, "columns", &implied) &&
           setting_choice(reading, "columns", implied, rule->words, &lookup->implied) &&
           read_children(reading, node, "column", read_column, field) &&
           (!implied.text || lookup->columns.count == 0 ||
            FAIL_CONFIG(reading->error, implied.place,
                        "a valueMap that has the attribute columns cannot list any"));
}

static bool read_rename(Reading *reading, xmlNode *node, void *field) {
    return read_pair(reading, node, WORDS("from", "to"), field);
}

READER(read_metadata_map) {
    return read_children(reading, node, "map", read_rename, field);
}

READER(read_condition) {
    return read_pair(reading, node, rule->attributes, field);
}

READER(read_verbatim) {
    return node_verbatim(reading, node, field);
}

READER(read_write_as) {
    WriteSpec *write = field;
    Setting *const settings[] = {&write->element, &write->name_attribute, &write->value_attribute,
                                 &write->before};
    Setting form;
    /* With no word, its attributes refine the form that the subType implies. */
    return node_attributes(reading, node, rule->attributes, settings) &&
           node_text(reading, node, &form) &&
           ((!*form.text && write->form.value) ||
            setting_choice(reading, rule->name, form, rule->words, &write->form));
}

static bool read_xml_column(Reading *reading, xmlNode *node, void *field) {
    XmlSpec *xml = field;
    Setting label, select;
    return node_check_bare(reading, node, WORDS("label", "select")) &&
           node_required(reading, node, "label", &label) &&
           node_required(reading, node, "select", &select) &&
           ((VECTOR_ADD(xml->labels, label) && VECTOR_ADD(xml->selects, select)) ||
            FAIL_MEMORY(reading->error));
}

READER(read_xml_source) {
    XmlSpec *xml = field;
    return node_attribute(reading, node, "fileName", &xml->name) &&
           (!xml->name.text || setting_resolve_path(reading, &xml->name)) &&
           node_required(reading, node, "rows", &xml->rows) &&
           read_children(reading, node, "column", read_xml_column, xml) &&
           (xml->labels.count ||
            FAIL_CONFIG(reading->error, xml->rows.place, "xmlSource needs at least one <column>"));
}

/* A file node takes the elements that describe a file, and no others. */
static bool read_file_element(Reading *reading, xmlNode *node, FileSpec *file) {
    Nearest nearest = {.wanted = slice_of(node_name(node))};
    for (const ElementRule *rule = element_rules; rule->name; rule++) {
        size_t offset = rule->offset - offsetof(LookupSpec, source.file);
        if (offset >= sizeof *file)
            continue;
        if (node_is(node, rule->name))
            return node_check_attributes(reading, node, NULL) &&
                   rule->read(reading, node, rule, (char *)file + offset);
        nearest_offer(&nearest, rule->name);
    }
    return node_unknown(reading, node, nearest.best);
}

static bool add_file(Reading *reading, xmlNode *node, void *field) {
    LookupSpec *lookup = field;
    FileSpec file = {0};
    FOR_CHILDREN (child, node)
        if (!read_file_element(reading, child, &file))
            return false;
    if (!file.name.text)
        return FAIL_CONFIG(reading->error, node_place(reading, node), "<file> needs a <fileName>");
    return node_check_no_text(reading, node) && node_check_attributes(reading, node, NULL) &&
           (VECTOR_ADD(lookup->source.files, file) || FAIL_MEMORY(reading->error));
}

READER(read_file) {
    return add_file(reading, node, field);
}

/* It is either a switch, which is read elsewhere, or the parent of the file nodes. */
READER(read_files) {
    return !xmlFirstElementChild(node) || read_children(reading, node, "file", add_file, field);
}

#define AT(member) .offset = offsetof(LookupSpec, member)
#define FOR(kind) .sources = 1U << SOURCE_##kind
#define FOR_FILES FOR(FILE) | 1U << SOURCE_FILES
#define FOR_CSV FOR_FILES | 1U << SOURCE_ROWS

const ElementRule element_rules[] = {
    {"initializeFromTabularFile", .read = read_nothing},
    {"fileName", read_path, AT(source.file.name), FOR(FILE)},
    {"separator", read_separator, AT(source.file.separator), FOR_CSV},
    {"hasColumnLabels", read_flag, AT(source.file.has_labels), FOR_CSV},
    {"encoding", read_encoding, AT(source.file.encoding), FOR_FILES},
    {"skipRows", read_count, AT(source.file.skip_rows), FOR_CSV},
    {"quote", read_character_or_none, AT(source.file.quote), FOR_CSV},
    {"escape", read_character_or_none, AT(source.file.escape), FOR_CSV},
    {"comment", read_text_or_none, AT(source.file.comment), FOR_CSV},
    {"initializeFromFiles", read_files, FOR(FILES)},
    {"file", read_file, FOR(FILES), .repeats = true},
    {"rows", read_verbatim, AT(source.rows), FOR(ROWS)},
    {"xmlSource", read_xml_source, AT(source.xml), FOR(XML),
     .attributes = WORDS("fileName", "rows")},

    {"initializeFromSQL", .read = read_nothing},
    {"sqlQuery", read_text, AT(source.sql.query), FOR(SQL)},
    {"connectionString", read_text, AT(source.sql.connection_string), FOR(SQL)},
    {"connectionPoolName", read_text, AT(source.sql.pool), FOR(SQL)},
    {"loginTimeout", read_count, AT(source.sql.login_timeout), FOR(SQL)},
    {"queryTimeout", read_count, AT(source.sql.query_timeout), FOR(SQL)},

    {"maxCached", read_count, AT(source.sql.max_cached), FOR(SQL)},
    {"storeNulls", read_flag, AT(source.sql.store_misses), FOR(SQL)},

    {"tableFile", read_path, AT(table_file)},
    {"where", read_condition, AT(conditions), .repeats = true,
     .attributes = WORDS("column", "equals")},
    {"initialSize", read_count, AT(initial_size)},
    {"keyColumn", read_key, .repeats = true,
     .attributes = WORDS("from", "type", "format", "documentFormat", "locale", "pattern",
                         "tablePattern", "ignoreCase", "trim", "documentLocale")},
    {"rangeKey", read_range, .repeats = true,
     .attributes = WORDS("from", "type", "format", "documentFormat", "locale", "start", "end",
                         "startInclude", "endInclude", "trim", "documentLocale")},
    {"match", read_choice, AT(match), .words = match_words},
    {"spellingThreshold", read_count, AT(fuzzy.threshold)},
    {"editCosts", read_costs, AT(fuzzy.costs)},
    {"includeBestGuesses", read_flag, AT(fuzzy.best_guesses)},
    {"editDistanceField", read_text, AT(fuzzy.distance_field)},
    {"ignoreCase", read_flag, AT(ignore_case)},
    {"removeDiacriticalMarks", read_flag, AT(remove_marks)},
    {"trim", read_flag, AT(trim)},
    {"onMultiple", read_choice, AT(on_multiple), .words = on_multiple_words},
    {"targetElement", read_list_item, AT(targets), .repeats = true},
    {"namespace", read_namespace, AT(namespaces), .repeats = true,
     .attributes = WORDS("prefix", "uri")},

    {"valueMap", .read = read_value_map, .words = WORDS("all", "none"),
     .attributes = WORDS("columns")},
    {"metadataMap", read_metadata_map, AT(renames)},
    {"writeAs", read_write_as, AT(write),
     .words = WORDS("attributes", "text", "children", "siblings"),
     .attributes = WORDS("element", "nameAttribute", "valueAttribute", "before")},
    {"valueSeparator", read_verbatim, AT(value_separator)},
    {"onExisting", read_choice, AT(on_existing),
     .words = WORDS("replace", "keep", "fail", "append")},
    {"onMiss", read_choice, AT(on_miss), .words = on_miss_words},
    {"recordElement", read_text, AT(record)},

    {"enable", .read = read_nothing},
    {"debug", .read = read_nothing},
    {0},
};

_Static_assert(COUNT_OF(element_rules) <= MAX_ELEMENTS, "raise MOST_ELEMENTS");
