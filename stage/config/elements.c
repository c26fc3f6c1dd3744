#include "config/elements.h"

#include "base/convert.h"
#include "base/name.h"
#include "base/text.h"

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

READER(read_separator) {
    static const char *const named[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"comma", ","}, {"semicolon", ";"}};
    Setting *separator = field;
    if (!node_text(reading, node, separator))
        return false;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (slice_equal_caseless(slice_of(separator->text), slice_of(named[i][0])))
            separator->text = named[i][1];
    return is_one_character(separator->text) ||
           FAIL_CONFIG(reading->error, separator->place,
                       "separator is tab, comma, semicolon or one character, not '%s'",
                       separator->text);
}

READER(read_quote) {
    Setting *quote = field;
    if (!read_text(reading, node, rule, quote))
        return false;
    if (slice_equal_caseless(slice_of(quote->text), SLICE("none")))
        quote->text = "";
    else if (!is_one_character(quote->text) || quote->text[1])
        return FAIL_CONFIG(reading->error, quote->place,
                           "quote is none or one ASCII character, not '%s'", quote->text);
    return true;
}

READER(read_list_item) {
    SettingList *list = field;
    Setting item;
    return read_text(reading, node, rule, &item) &&
           (VECTOR_ADD(*list, item) || FAIL_MEMORY(reading->error));
}

/* Checks an element that says all it has to say in its attributes. */
static bool check_bare(Reading *reading, xmlNode *node, const char *const *attributes) {
    xmlNode *child = xmlFirstElementChild(node);
    if (child)
        return FAIL_CONFIG(reading->error, node_place(reading, child), "<%s> cannot hold <%s>",
                           node_name(node), node_name(child));
    return node_check_attributes(reading, node, attributes) && node_check_no_text(reading, node);
}

static bool read_pair(Reading *reading, xmlNode *node, const char *const *names, Pairs *pairs) {
    Setting name, value;
    return check_bare(reading, node, names) && node_required(reading, node, names[0], &name) &&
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
    return check_bare(reading, node, WORDS("label")) &&
           node_required(reading, node, "label", &column.label) &&
           (VECTOR_ADD(lookup->columns, column) || FAIL_MEMORY(reading->error));
}

READER(read_value_map) {
    return read_children(reading, node, "column", read_column, field);
}

static bool read_rename(Reading *reading, xmlNode *node, void *field) {
    Pairs *renames = field;
    if (!read_pair(reading, node, WORDS("from", "to"), renames))
        return false;
    Slice to = slice_of(VECTOR_LAST(*renames).value);
    if (!name_is_qualified(to) || slice_is(to, "xmlns") || slice_is(name_prefix(to), "xmlns"))
        return FAIL_CONFIG(reading->error, node_place(reading, node),
                           "'%s' cannot be the name of an XML attribute", to.data);
    return true;
}

READER(read_metadata_map) {
    return read_children(reading, node, "map", read_rename, field);
}

#define AT(member) .offset = offsetof(LookupSpec, member)
#define FOR_FILE .sources = 1U << SOURCE_FILE
#define FOR_SQL .sources = 1U << SOURCE_SQL

const ElementRule element_rules[] = {
    {"initializeFromTabularFile", .read = read_nothing},
    {"fileName", read_path, AT(source.file.name), FOR_FILE},
    {"separator", read_separator, AT(source.file.separator), FOR_FILE},
    {"hasColumnLabels", read_flag, AT(source.file.has_labels), FOR_FILE},
    {"encoding", read_encoding, AT(source.file.encoding), FOR_FILE},
    {"skipRows", read_count, AT(source.file.skip_rows), FOR_FILE},
    {"quote", read_quote, AT(source.file.quote), FOR_FILE},

    {"initializeFromSQL", .read = read_nothing},
    {"sqlQuery", read_text, AT(source.sql.query), FOR_SQL},
    {"connectionString", read_text, AT(source.sql.connection_string), FOR_SQL},
    {"connectionPoolName", read_text, AT(source.sql.pool), FOR_SQL},
    {"loginTimeout", read_count, AT(source.sql.login_timeout), FOR_SQL},

    {"initialSize", read_count, AT(initial_size)},
    {"keyColumn", read_text, AT(key.column)},
    {"onMultiple", read_choice, AT(on_multiple), .words = WORDS("last", "first", "fail")},
    {"targetElement", read_list_item, AT(targets), .repeats = true},
    {"namespace", read_namespace, AT(namespaces), .repeats = true,
     .attributes = WORDS("prefix", "uri")},

    {"valueMap", .read = read_value_map},
    {"metadataMap", read_metadata_map, AT(renames)},
    {"onExisting", read_choice, AT(on_existing), .words = WORDS("replace", "keep", "fail")},

    {"enable", .read = read_nothing},
    {"debug", .read = read_nothing},
    {0},
};

_Static_assert(COUNT_OF(element_rules) <= MOST_ELEMENTS, "raise MOST_ELEMENTS");
