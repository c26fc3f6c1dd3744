#include "config/node.h"

#include "base/text.h"

Place node_place(const Reading *reading, const xmlNode *node) {
    return dom_place(reading->file, node);
}

xmlNode *node_child(xmlNode *parent, const char *name) {
    FOR_CHILDREN (child, parent) {
        if (node_is(child, name))
            return child;
        xmlNode *found = node_is(child, "config") ? node_child(child, name) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

/* The <property> called `name` among the <properties> of the root <application>; or NULL. */
static const xmlNode *find_default(const xmlNode *node, Slice name) {
    xmlNode *root = xmlDocGetRootElement(node->doc);
    FOR_CHILDREN (list, node_is(root, "application") ? root : NULL)
        FOR_CHILDREN (property, node_is(list, "properties") ? list : NULL) {
            const xmlNode *own = dom_attribute(property, "name");
            if (own && own->children && slice_equal(slice_of_xml(own->children->content), name))
                return property;
        }
    return NULL;
}

/* Whether `reference`, such as ${a}, may be some characters of a password in `text`, so that no
 * message may show it. A reference that is a whole value is taken to be a property. */
static bool may_be_in_password(const xmlNode *holder, Slice text, Slice reference) {
    Slice before = slice_between(text.data, reference.data);
    Slice after = slice_between(slice_end(reference), slice_end(text));
    if (node_is(holder, "password"))
        return before.size || after.size;
    if (!node_is(holder, "connectionString") || !dom_mentions_secret(before))
        return false;
    bool starts = strchr("={", slice_end(before)[-1]);
    return !starts || (after.size && !strchr(";}", *after.data));
}

/* Appends the value of `reference`, which is a ${name} within `text`. */
static bool add_property(Reading *reading, const xmlNode *holder, Slice text, Slice reference,
                         Place place, Buffer *out) {
    Slice name = {reference.data + 2, reference.size - 3};
    const char *terminated = arena_copy(&reading->config->strings, name);
    if (!terminated)
        return FAIL_MEMORY(reading->error);
    const char *value = pairs_find(&reading->options->properties, name);
    value = value ? value : getenv(terminated);
    const xmlNode *fallback = find_default(holder, name);
    if (value)
        buffer_add_text(out, value);
    else if (fallback)
        dom_add_text(out, fallback);
    else if (may_be_in_password(holder, text, reference))
        return FAIL_CONFIG(reading->error, place,
                           "a ${...} that may be part of a password has no value; give it one, or "
                           "the whole password, with %s NAME=VALUE or in the environment",
                           SHORT_SETTING("property"));
    else
        return FAIL_CONFIG(reading->error, place,
                           "${%s} has no value; give it one with %s %s=VALUE or in the environment",
                           terminated, SHORT_SETTING("property"), terminated);
    return true;
}

/* A property's value is never searched for further properties, so it can be any text. */
static bool fill_properties(Reading *reading, const xmlNode *holder, Slice text, Place place,
                            Buffer *out) {
    Slice whole = text;
    for (const char *open; (open = slice_find(text, SLICE("${")));) {
        const char *close = slice_find(slice_between(open, slice_end(text)), SLICE("}"));
        if (!close)
            return FAIL_CONFIG(reading->error, place, "a '${' has no '}' after it");
        buffer_add(out, slice_between(text.data, open));
        if (!add_property(reading, holder, whole, slice_between(open, close + 1), place, out))
            return false;
        text = slice_between(close + 1, slice_end(text));
    }
    buffer_add(out, text);
    return true;
}

static bool move_to_setting(Reading *reading, Buffer *text, Setting *setting) {
    setting->text = text->failed ? NULL : arena_copy(&reading->config->strings, buffer_slice(text));
    buffer_free(text);
    return setting->text || FAIL_MEMORY(reading->error);
}

static void add_to_digest(Config *config, const xmlNode *holder, const char *value) {
    if (node_is(holder, "connectionString") || node_is(holder, "password"))
        return;
    digest_add(&config->digest, slice_of_xml(holder->parent->name));
    digest_add(&config->digest, slice_of_xml(holder->name));
    digest_add(&config->digest, slice_of(value));
}

bool node_fill(Reading *reading, const xmlNode *holder, Slice text, Setting *setting) {
    Buffer filled = {0};
    bool ok = fill_properties(reading, holder, text, setting->place, &filled) &&
              move_to_setting(reading, &filled, setting);
    if (ok)
        add_to_digest(reading->config, holder, setting->text);
    buffer_free(&filled);
    return ok;
}

static bool read_content(Reading *reading, const xmlNode *holder, bool trim, Setting *setting) {
    Buffer content = {0};
    dom_add_text(&content, holder);
    Slice text = buffer_slice(&content);
    text = trim && text.size > 1 ? text_trim(text) : text;
    bool ok =
        content.failed ? FAIL_MEMORY(reading->error) : node_fill(reading, holder, text, setting);
    buffer_free(&content);
    return ok;
}

static bool read_leaf(Reading *reading, xmlNode *node, bool trim, Setting *setting) {
    setting->place = node_place(reading, node);
    xmlNode *child = xmlFirstElementChild(node);
    if (child && dom_mentions_secret(slice_of(node_name(node))))
        return FAIL_CONFIG(reading->error, node_place(reading, child),
                           "<%s> holds text, not an element; write < as &lt;", node_name(node));
    if (child)
        return FAIL_CONFIG(reading->error, node_place(reading, child),
                           "<%s> holds text, not an element such as <%s>", node_name(node),
                           node_name(child));
    return read_content(reading, node, trim, setting);
}

bool node_text(Reading *reading, xmlNode *node, Setting *setting) {
    return read_leaf(reading, node, true, setting);
}

bool node_verbatim(Reading *reading, xmlNode *node, Setting *setting) {
    return read_leaf(reading, node, false, setting);
}

bool node_attribute(Reading *reading, xmlNode *node, const char *name, Setting *setting) {
    *setting = (Setting){NULL, node_place(reading, node)};
    const xmlNode *attribute = dom_attribute(node, name);
    return !attribute || read_content(reading, attribute, false, setting);
}

bool node_required(Reading *reading, xmlNode *node, const char *name, Setting *setting) {
    if (!node_attribute(reading, node, name, setting))
        return false;
    return setting->text || FAIL_CONFIG(reading->error, setting->place,
                                        "<%s> needs the attribute %s", node_name(node), name);
}

bool node_check_attributes(Reading *reading, xmlNode *node, const char *const *known) {
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        Nearest nearest = {.wanted = slice_of_xml(attribute->name)};
        bool found = attribute->ns != NULL;
        for (const char *const *name = known; name && *name; name++) {
            found |= slice_is(nearest.wanted, *name);
            nearest_offer(&nearest, *name);
        }
        if (!found)
            return FAIL_CONFIG(reading->error, node_place(reading, node),
                               "<%s> has no attribute '%s'%s%s", node_name(node),
                               nearest.wanted.data, nearest.best ? "; the nearest known is " : "",
                               nearest.best ? nearest.best : "");
    }
    return true;
}

bool node_check_no_text(Reading *reading, xmlNode *node) {
    for (xmlNode *child = node->children; child; child = child->next) {
        bool text = child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE;
        if (text && text_trim(slice_of_xml(child->content)).size)
            return FAIL_CONFIG(reading->error, node_place(reading, node),
                               "<%s> holds text that belongs to no setting", node_name(node));
    }
    return true;
}

bool node_unknown(Reading *reading, xmlNode *node, const char *nearest) {
    return FAIL_CONFIG(reading->error, node_place(reading, node),
                       "unknown element <%s>; the nearest known name is <%s>", node_name(node),
                       nearest);
}

/* Every CHOICE is laid out as this one, because compilers give small enums the size of an int. */
typedef CHOICE(unsigned) AnyChoice;
_Static_assert(sizeof(OnMiss) == sizeof(unsigned), "enums must not be short");

bool setting_choice(Reading *reading, const char *name, Setting setting, const char *const *words,
                    void *choice) {
    if (!setting.text)
        return true;
    for (size_t i = 0; words[i]; i++)
        if (slice_equal_caseless(text_trim(slice_of(setting.text)), slice_of(words[i]))) {
            memcpy(choice, &(AnyChoice){(unsigned)i, true, setting.place}, sizeof(AnyChoice));
            return true;
        }
    Buffer list = {0};
    for (size_t i = 0; words[i]; i++)
        buffer_add_listed(&list, slice_of(words[i]));
    error_set(reading->error, XMLENRICH_ERROR_CONFIG, setting.place,
              "%s cannot be '%s'; it is one of: %s", name, setting.text, buffer_text(&list));
    buffer_free(&list);
    return false;
}

bool setting_flag(Reading *reading, const char *name, Setting setting, Number *number) {
    AnyChoice flag = {0};
    if (!setting_choice(reading, name, setting, WORDS("false", "true"), &flag))
        return false;
    if (flag.given)
        *number = (Number){flag.value, true, flag.place};
    return true;
}

bool setting_count(Reading *reading, const char *name, Setting setting, Number *number) {
    if (!setting.text)
        return true;
    *number = (Number){0, true, setting.place};
    return text_to_count(text_trim(slice_of(setting.text)), &number->value) ||
           FAIL_CONFIG(reading->error, setting.place, "%s must be a whole number, not '%s'", name,
                       setting.text);
}

bool setting_resolve_path(Reading *reading, Setting *path) {
    if (path->text[0] == '/' || !reading->home || !*reading->home)
        return true;
    Buffer joined = {0};
    bool slashed = slice_end(slice_of(reading->home))[-1] == '/';
    buffer_format(&joined, "%s%s%s", reading->home, slashed ? "" : "/", path->text);
    return move_to_setting(reading, &joined, path);
}

bool node_attributes(Reading *reading, xmlNode *node, const char *const *names,
                     Setting *const *settings) {
    for (size_t i = 0; names[i]; i++)
        if (!node_attribute(reading, node, names[i], settings[i]))
            return false;
    return true;
}

bool node_check_bare(Reading *reading, xmlNode *node, const char *const *attributes) {
    xmlNode *child = xmlFirstElementChild(node);
    if (child)
        return FAIL_CONFIG(reading->error, node_place(reading, child), "<%s> cannot hold <%s>",
                           node_name(node), node_name(child));
    return node_check_attributes(reading, node, attributes) && node_check_no_text(reading, node);
}
