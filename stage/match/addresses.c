#include "match/addresses.h"

#include "base/text.h"

/* In a page that streams as XML, targets wait for a <base> only until this much has been read. */
enum { MAX_BASE_WAIT = 16 << 20 };

static const Slice link_attributes[] = {
    {"href", 4},   {"src", 3},         {"action", 6},     {"formaction", 10}, {"cite", 4},
    {"poster", 6}, {"background", 10}, {"longdesc", 8},   {"manifest", 8},    {"codebase", 8},
    {"usemap", 6}, {"lowsrc", 6},      {"xlink:href", 10}};

static Error *error_of(const Addresses *addresses) {
    return addresses->window->document->error;
}

static void close_xml_bases(Addresses *addresses, size_t depth, size_t offset) {
    while (addresses->xml_base && addresses->xml_base->depth >= depth) {
        XmlBase *closed = addresses->xml_base;
        addresses->xml_base = closed->outer;
        closed->needed_until = offset;
        closed->next_closed = addresses->closed;
        addresses->closed = closed;
    }
}

void addresses_release(Addresses *addresses, size_t oldest_needed) {
    for (XmlBase **link = &addresses->closed, *closed; (closed = *link);) {
        if (closed->needed_until >= oldest_needed) {
            link = &closed->next_closed;
            continue;
        }
        *link = closed->next_closed;
        addresses->xml_base_bytes -= sizeof *closed + closed->url.text.size;
        free(closed);
    }
    addresses->bytes_left = addresses->xml_base_bytes;
}

void addresses_reset(Addresses *addresses) {
    close_xml_bases(addresses, 0, 0);
    addresses_release(addresses, SIZE_MAX);
    addresses->is_open = addresses->has_page_base = false;
    addresses->inert_depth = 0;
}

void addresses_free(Addresses *addresses) {
    addresses_reset(addresses);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        buffer_free(&addresses->variables[i]);
    buffer_free(&addresses->document_url_text);
    buffer_free(&addresses->page_base_text);
    buffer_free(&addresses->scratch);
}

static const Url *unless_empty(const Url *url) {
    return url->text.size ? url : NULL;
}

/* Leaves `*url` empty unless `reference` gives a URL that can be a base. */
static bool resolve_base(const Addresses *addresses, Url *url, Buffer *text, Slice reference,
                         const Url *outer) {
    if (url_resolve(url, text, reference, outer) != URL_VALID || text->size > MAX_BASE_SIZE ||
        slice_find(reference, SLICE(UNKNOWN_TEXT)))
        url->text.size = 0;
    return !text->failed || FAIL_MEMORY(error_of(addresses));
}

/* XPath's strings hold only XML's characters, so any other byte of a URL gets an escape. */
static void add_url_as_text(Buffer *out, Slice url) {
    for (size_t at = 0; at < url.size;) {
        size_t start = at;
        bool is_utf8 = text_next(url, &at) >= 0;
        Slice character = slice_between(url.data + start, url.data + at);
        if (is_utf8 && text_find_non_xml(character) == character.size)
            buffer_add(out, character);
        else
            for (size_t i = 0; i < character.size; i++)
                buffer_format(out, "%%%02X", (unsigned char)character.data[i]);
    }
}

static bool fail_unset(const Addresses *addresses, Variable variable) {
    const Document *document = addresses->window->document;
    Place place = {.file = document->name};
    if (addresses->window->is_table)
        return FAIL_TABLE(document->error, place,
                          "$%s belongs to the document that is enriched, so the XPath of a table's "
                          "file cannot use it",
                          variable_names[variable]);
    if (variable == VARIABLE_PATH)
        return FAIL_DOCUMENT(document->error, place,
                             "an XPath uses $path, but this document has no name");
    return FAIL_DOCUMENT(document->error, place,
                         "an XPath uses $url, but this document's URL is not known; %s "
                         "gives that of its folder",
                         BASE_URL_SETTING);
}

static bool set_variable(Addresses *addresses, Variable variable, const char *value) {
    if (!(addresses->wanted_variables >> variable & 1))
        return true;
    if (!value || addresses->window->is_table)
        return fail_unset(addresses, variable);
    Buffer *text = &addresses->variables[variable];
    buffer_clear(text);
    if (variable == VARIABLE_URL)
        add_url_as_text(text, slice_of(value));
    else
        text_add_presentable(text, slice_of(value));
    buffer_text(text);
    return !text->failed || FAIL_MEMORY(error_of(addresses));
}

bool addresses_open(Addresses *addresses) {
    const Document *document = addresses->window->document;
    if (addresses->is_open)
        return true;
    addresses->is_open = true;
    addresses->document_url.text.size = addresses->page_base.text.size = 0;
    if (!set_variable(addresses, VARIABLE_URL, document->url) ||
        !set_variable(addresses, VARIABLE_PATH, document->path))
        return false;
    return !addresses->wants_bases || !document->url ||
           resolve_base(addresses, &addresses->document_url, &addresses->document_url_text,
                        slice_of(document->url), NULL);
}

static const Attribute *find_attribute(const Tag *tag, Slice name) {
    for (size_t i = 0; i < tag->count; i++)
        if (slice_equal(tag->attributes[i].name, name))
            return &tag->attributes[i];
    return NULL;
}

/* Half of the hold limit, so that waiting alone never fails a page. */
static bool is_within_wait(const Addresses *addresses, size_t offset) {
    const Document *document = addresses->window->document;
    return document->format == FORMAT_HTML ||
           offset < smaller(MAX_BASE_WAIT, document->limits->of[LIMIT_HOLD] / 2);
}

bool addresses_await_page_base(const Addresses *addresses, size_t parsed) {
    return addresses->window->document->runs_scripts && !addresses->has_page_base &&
           addresses->inert_depth != 1 && is_within_wait(addresses, parsed);
}

/* A base in a template is not in the page, and one in SVG or MathML is another element. */
static bool is_page_base(Addresses *addresses, const Tag *tag, size_t depth) {
    if (addresses->inert_depth && depth > addresses->inert_depth)
        return false;
    bool is_inert = slice_is(tag->name, "template") || slice_is(tag->name, "svg") ||
                    slice_is(tag->name, "math");
    addresses->inert_depth = is_inert ? depth : 0;
    return slice_is(tag->name, "base");
}

/* As in a browser, an href that is invalid, a script or data leaves the page's own URL the base. */
static bool note_page_base(Addresses *addresses, const Tag *tag) {
    const Attribute *href = find_attribute(tag, SLICE("href"));
    if (!href)
        return true;
    Url *base = &addresses->page_base;
    addresses->has_page_base = true;
    addresses->page_base_from = is_within_wait(addresses, tag->start) ? 0 : tag->start;
    if (!resolve_base(addresses, base, &addresses->page_base_text, href->value,
                      unless_empty(&addresses->document_url)))
        return false;
    if (slice_is(url_scheme(base), "javascript") || slice_is(url_scheme(base), "data"))
        base->text.size = 0;
    return true;
}

static bool open_xml_base(Addresses *addresses, const Tag *tag, Slice reference, size_t depth) {
    const Limits *limits = addresses->window->document->limits;
    const Url *outer =
        addresses_base(addresses, (ValueOrigin){.xml_base = addresses->xml_base}, tag->start);
    Url url;
    if (!resolve_base(addresses, &url, &addresses->scratch, reference, outer))
        return false;
    size_t size = sizeof(XmlBase) + url.text.size;
    if (addresses->xml_base_bytes + size > larger(limits->of[LIMIT_HOLD] * 2, 1 << 22))
        return FAIL_LIMIT(limits, LIMIT_HOLD, "the list of the xml:base URLs that keys may need",
                          window_place(addresses->window, tag->start), error_of(addresses));
    XmlBase *base = malloc(size);
    if (!base)
        return FAIL_MEMORY(error_of(addresses));
    *base = (XmlBase){
        .url = url, .depth = depth, .outer = addresses->xml_base, .needed_until = SIZE_MAX};
    base->url.text.data = memcpy(base->text, url.text.data, url.text.size);
    addresses->xml_base = base;
    addresses->xml_base_bytes += size;
    return true;
}

bool addresses_note_tag(Addresses *addresses, const Tag *tag, size_t depth) {
    const Document *document = addresses->window->document;
    if (!addresses_open(addresses))
        return false;
    if (!addresses_need_tags(addresses))
        return true;
    if (document->runs_scripts && !addresses->has_page_base &&
        is_page_base(addresses, tag, depth) && !note_page_base(addresses, tag))
        return false;
    if (document->format == FORMAT_HTML)
        return true;
    close_xml_bases(addresses, depth, tag->start);
    const Attribute *xml_base = find_attribute(tag, SLICE("xml:base"));
    return !xml_base || open_xml_base(addresses, tag, xml_base->value, depth);
}

static ValueKind kind_in_page(Slice element, Slice attribute) {
    if (slice_is(element, "base") && slice_is(attribute, "href"))
        return VALUE_PAGE_BASE;
    for (size_t i = 0; i < COUNT_OF(link_attributes); i++)
        if (slice_equal(attribute, link_attributes[i]))
            return VALUE_LINK;
    if (slice_is(element, "object") && slice_is(attribute, "data"))
        return VALUE_LINK;
    bool is_list = slice_is(attribute, "srcset") || slice_is(attribute, "imagesrcset") ||
                   slice_is(attribute, "ping");
    return is_list ? VALUE_LINK_LIST : VALUE_ATTRIBUTE;
}

ValueOrigin addresses_origin(const Addresses *addresses, XmlBase *xml_base, size_t depth,
                             Slice element, Slice attribute) {
    /* An xml:base attribute is itself relative to the base around its element. */
    depth -= slice_is(attribute, "xml:base");
    while (xml_base && xml_base->depth > depth)
        xml_base = xml_base->outer;
    if (attribute.size == 0)
        return (ValueOrigin){xml_base, VALUE_TEXT};
    bool is_page = addresses->window->document->runs_scripts;
    return (ValueOrigin){xml_base, is_page ? kind_in_page(element, attribute) : VALUE_ATTRIBUTE};
}

const Url *addresses_base(const Addresses *addresses, ValueOrigin origin, size_t offset) {
    if (origin.xml_base)
        return unless_empty(&origin.xml_base->url);
    if (addresses->page_base.text.size && offset >= addresses->page_base_from &&
        origin.kind != VALUE_PAGE_BASE)
        return &addresses->page_base;
    return unless_empty(&addresses->document_url);
}
