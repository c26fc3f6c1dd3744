#include "config/fragment.h"

#include "base/name.h"
#include "base/text.h"
#include "config/compare.h"
#include "config/template.h"
#include "config/validate.h"

typedef struct {
    Reading *reading;
    const xmlNode *root; /* the <fragment> */
    SettingList *labels;
    Buffer text; /* of the name or text that is being read */
} FragmentReader;

/* Where the next node of a list goes. */
typedef const FragmentNode **Link;

/* NULL if memory ran out. */
static FragmentNode *add_node(FragmentReader *reader, Link *link) {
    FragmentNode *node = arena_take(&reader->reading->config->strings, sizeof *node);
    if (!node) {
        FAIL_MEMORY(reader->reading->error);
        return NULL;
    }
    *node = (FragmentNode){.name = SLICE(""), .is_fixed = true};
    **link = node;
    *link = &node->next;
    return node;
}

/* Empties the reader's `text` into a setting, with its properties filled in. */
static bool take_text(FragmentReader *reader, const xmlNode *node, Setting *setting) {
    Slice text = buffer_slice(&reader->text);
    reader->text.size = 0;
    setting->place = node_place(reader->reading, node);
    return reader->text.failed ? FAIL_MEMORY(reader->reading->error)
                               : node_fill(reader->reading, reader->root, text, setting);
}

static bool take_template(FragmentReader *reader, const xmlNode *element, FragmentNode *node) {
    Setting text;
    if (!take_text(reader, element, &text) ||
        !(node->text = template_read(reader->reading, text, reader->labels)))
        return false;
    node->is_fixed = template_is_fixed(node->text);
    return true;
}

/* ---- Names ---- */

static bool read_uri(FragmentReader *reader, const xmlNode *element, const xmlNs *ns,
                     FragmentNode *node) {
    /* libxml2 leaves an & in a declaration as a reference. */
    Slice rest = slice_of_xml(ns->href), reference = SLICE("&#38;");
    for (const char *at; (at = slice_find(rest, reference));) {
        buffer_add(&reader->text, slice_between(rest.data, at + 1));
        rest = slice_between(at + reference.size, slice_end(rest));
    }
    buffer_add(&reader->text, rest);
    Setting uri;
    if (!take_text(reader, element, &uri))
        return false;
    node->uri = uri.text;
    if (strchr(uri.text, '{'))
        return FAIL_CONFIG(reader->reading->error, uri.place,
                           "a fragment's xmlns cannot hold a {column}, as '%s' does", uri.text);
    return !ns->prefix || namespace_check(&(Pair){(const char *)ns->prefix, uri.text, uri.place},
                                          reader->reading->error);
}

/* The default namespace's declaration, if `element` or an ancestor up to <fragment> has one. The
 * configuration's own default namespace is not meant for documents. */
static const xmlNs *find_default(const FragmentReader *reader, const xmlNode *element) {
    for (; element != reader->root->parent; element = element->parent)
        for (const xmlNs *ns = element->nsDef; ns; ns = ns->next)
            if (!ns->prefix)
                return ns;
    return NULL;
}

/* libxml2 gives a name whose prefix is not declared whole, and with no `ns`. */
static bool read_name(FragmentReader *reader, const xmlNode *element, const xmlNs *ns,
                      const xmlChar *local, FragmentNode *node) {
    bool has_prefix = ns && ns->prefix;
    if (has_prefix)
        buffer_format(&reader->text, "%s:", (const char *)ns->prefix);
    buffer_add(&reader->text, slice_of_xml(local));
    Setting name;
    if (!take_text(reader, element, &name) || !check_name(name, reader->reading->error))
        return false;
    node->name = slice_of(name.text);
    return !has_prefix || slice_is(name_prefix(node->name), "xml") ||
           read_uri(reader, element, ns, node);
}

static bool add_declaration(FragmentReader *reader, const xmlNode *element, const xmlNs *ns,
                            Link *link) {
    FragmentNode *node = add_node(reader, link);
    Setting prefix;
    buffer_add(&reader->text, slice_of_xml(ns->prefix));
    if (!node || !take_text(reader, element, &prefix))
        return false;
    node->name = slice_of(prefix.text);
    return read_uri(reader, element, ns, node);
}

static bool read_namespaces(FragmentReader *reader, const xmlNode *element, FragmentNode *node) {
    Link link = &node->declarations;
    for (const xmlNs *ns = element->nsDef; ns; ns = ns->next)
        if (!add_declaration(reader, element, ns, &link))
            return false;
    const xmlNs *ns = find_default(reader, element);
    if (!ns)
        return true;
    bool inherits = element->parent == reader->root && ns == find_default(reader, reader->root);
    return (!inherits || add_declaration(reader, element, ns, &link)) &&
           (name_prefix(node->name).size || read_uri(reader, element, ns, node));
}

/* ---- Content ---- */

static bool read_content(FragmentReader *reader, xmlNode *element, bool keeps_space,
                         FragmentNode *parent);

static bool read_element(FragmentReader *reader, xmlNode *element, bool keeps_space,
                         FragmentNode *node) {
    if (!read_name(reader, element, element->ns, element->name, node) ||
        !read_namespaces(reader, element, node))
        return false;
    Link link = &node->attributes;
    for (const xmlAttr *old = element->properties; old; old = old->next) {
        FragmentNode *attribute = add_node(reader, &link);
        if (!attribute || !read_name(reader, element, old->ns, old->name, attribute))
            return false;
        dom_add_text(&reader->text, (const xmlNode *)old);
        if (!take_template(reader, element, attribute))
            return false;
        node->is_fixed &= attribute->is_fixed;
        if (slice_is(attribute->name, "xml:space"))
            keeps_space = slice_is(attribute->text->text, "preserve");
    }
    /* These tell <a b="c"/> from <a><b>c</b></a> in the configuration's digest. */
    digest_add(&reader->reading->config->digest, SLICE(">"));
    bool ok = read_content(reader, element, keeps_space, node);
    digest_add(&reader->reading->config->digest, SLICE("</"));
    return ok;
}

static Slice take_run(Slice *text) {
    size_t size = 1;
    while (size < text->size && is_xml_space(text->data[size]) == is_xml_space(*text->data))
        size++;
    Slice run = slice_head(*text, size);
    *text = slice_from(*text, size);
    return run;
}

static bool has_text(const xmlNode *element) {
    for (const xmlNode *child = element->children; child; child = child->next)
        if (child->type == XML_CDATA_SECTION_NODE ||
            (child->type == XML_TEXT_NODE && !xmlIsBlankNode(child)))
            return true;
    return false;
}

/* One element's content being read. White space that has a line break is the configuration's
 * layout: it is dropped, but for one space where it parts the words of a text. */
typedef struct {
    FragmentReader *reader;
    const xmlNode *element;
    FragmentNode *parent;
    Link link;
    bool keeps_space, has_text;
    bool has_break; /* layout has been dropped since the last word or element */
} ContentReader;

static void part_words(ContentReader *content) {
    Buffer *text = &content->reader->text;
    if (content->has_break && content->has_text && (text->size || content->parent->children))
        buffer_add_byte(text, ' ');
    content->has_break = false;
}

static void add_text(ContentReader *content, const xmlNode *node) {
    bool is_verbatim = content->keeps_space || node->type == XML_CDATA_SECTION_NODE;
    /* Among elements, a space counts only between two of them. */
    if (!is_verbatim && !content->has_text &&
        !xmlPreviousElementSibling((xmlNode *)node) != !xmlNextElementSibling((xmlNode *)node))
        return;
    for (Slice rest = slice_of_xml(node->content); rest.size;) {
        Slice run = take_run(&rest);
        if (!is_verbatim && slice_count(run, '\n')) {
            content->has_break = true;
            continue;
        }
        part_words(content);
        buffer_add(&content->reader->text, run);
    }
}

static bool end_text(ContentReader *content) {
    FragmentReader *reader = content->reader;
    if (reader->text.size == 0)
        return !reader->text.failed || FAIL_MEMORY(reader->reading->error);
    FragmentNode *node = add_node(reader, &content->link);
    if (!node || !take_template(reader, content->element, node))
        return false;
    content->parent->is_fixed &= node->is_fixed;
    content->parent->may_be_spaced = false;
    return true;
}

static bool read_content(FragmentReader *reader, xmlNode *element, bool keeps_space,
                         FragmentNode *parent) {
    ContentReader content = {.reader = reader,
                             .element = element,
                             .parent = parent,
                             .link = &parent->children,
                             .keeps_space = keeps_space,
                             .has_text = has_text(element)};
    parent->may_be_spaced = !keeps_space;
    for (xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_PI_NODE)
            return FAIL_CONFIG(reader->reading->error, node_place(reader->reading, child),
                               "a fragment cannot hold a processing instruction");
        if (child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE)
            add_text(&content, child);
        if (child->type != XML_ELEMENT_NODE)
            continue;
        part_words(&content);
        FragmentNode *node = end_text(&content) ? add_node(reader, &content.link) : NULL;
        if (!node || !read_element(reader, child, keeps_space, node))
            return false;
        parent->is_fixed &= node->is_fixed;
        parent->has_elements = true;
    }
    return end_text(&content);
}

bool fragment_read(Reading *reading, xmlNode *node, FragmentSpec *fragment) {
    FragmentReader reader = {.reading = reading, .root = node, .labels = &fragment->labels};
    FragmentNode root = {0};
    bool ok = read_content(&reader, node, false, &root);
    buffer_free(&reader.text);
    if (!ok)
        return false;
    fragment->nodes = root.children;
    fragment->place = node_place(reading, node);
    bool is_enclosed = root.has_elements;
    for (const FragmentNode *top = root.children; top; top = top->next) {
        is_enclosed &= top->name.size || top->is_fixed;
        fragment->has_text |= top->name.size == 0 && top->text && text_trim(top->text->text).size;
    }
    return is_enclosed ||
           FAIL_CONFIG(reading->error, fragment->place,
                       "a fragment needs an element, and each {column} must be inside one, so that "
                       "a later run can find it; for text alone, use a template with writeAs text");
}

/* ---- The lookup's other settings ---- */

static bool check_settings(const LookupSpec *lookup, Error *error) {
    const FragmentSpec *fragment = &lookup->fragment;
    const WriteSpec *write = &lookup->write;
    if (!spec_writes_elements(lookup))
        return FAIL_CONFIG(error, fragment->place,
                           "a fragment needs writeAs to be children or siblings");
    if (write->element.text || write->name_attribute.text || write->value_attribute.text)
        return FAIL_CONFIG(error, fragment->place,
                           "a fragment names its own elements, so writeAs cannot have element, "
                           "nameAttribute or valueAttribute");
    if (lookup->implied.value == IMPLIED_NONE)
        return FAIL_CONFIG(error, fragment->place,
                           "a fragment does not go with a valueMap that has columns=\"none\"");
    if (fragment->has_text && lookup->on_existing.given &&
        lookup->on_existing.value == EXISTING_REPLACE)
        return FAIL_CONFIG(error, fragment->place,
                           "onExisting replace cannot tell text outside the fragment's elements "
                           "from the document's own; put an element around it");
    return true;
}

static bool is_in_value_map(const LookupSpec *lookup, const char *label) {
    FOR_EACH (column, lookup->columns)
        if (strcmp(column->label.text, label) == 0)
            return true;
    return false;
}

/* Whether metadataMap or editDistanceField gives a value this name. */
static bool is_new_name(const LookupSpec *lookup, Setting name) {
    FOR_EACH (rename, lookup->renames)
        if (strcmp(rename->value, name.text) == 0)
            return true;
    return same_text(lookup->fuzzy.distance_field, name);
}

static bool choose_column(LookupSpec *lookup, Setting label) {
    return is_in_value_map(lookup, label.text) ||
           VECTOR_ADD(lookup->columns, (ColumnSpec){.label = label});
}

bool fragment_complete(LookupSpec *lookup, Error *error) {
    const FragmentSpec *fragment = &lookup->fragment;
    if (!fragment->nodes)
        return true;
    if (!lookup->write.form.given && !spec_writes_elements(lookup))
        lookup->write.form.value = WRITE_CHILDREN;
    if (!check_settings(lookup, error))
        return false;
    lookup->has_templates = true;
    bool ok = true;
    FOR_EACH (label, fragment->labels)
        ok = ok && (is_new_name(lookup, *label) || choose_column(lookup, *label));
    FOR_EACH (rename, lookup->renames)
        ok = ok && choose_column(lookup, (Setting){rename->name, rename->place});
    /* Rows are told by their values, so a fragment that names no column needs an empty one. */
    static const Template empty = {.text = {"", 0}, .label = NO_LABEL};
    if (ok && fragment->labels.count + lookup->columns.count == 0)
        ok = VECTOR_ADD(lookup->columns,
                        (ColumnSpec){.label = {"fragment", fragment->place}, .template = &empty});
    return ok || FAIL_MEMORY(error);
}
