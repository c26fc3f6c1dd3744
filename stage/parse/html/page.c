#include "parse/html/page.h"

#include "base/text.h"
#include "document/html/element_names.h"
#include "document/html/tokens.h"

/* An element whose children are being read. Its PageElement's `end` is the end of those so far. */
struct PageLevel {
    const GumboNode *node;
    unsigned next; /* child */
    uint32_t serial;
};

typedef struct {
    Page *page;
    Window *window;
    Selector *selector; /* may be NULL */
    size_t text_sent;   /* how much of the next text node the selector has had */
} PageWalk;

/* Gumbo counts an empty end tag, which makes no token, as part of the next token. */
static Slice source_of(GumboStringPiece piece) {
    Slice text = {piece.data ? piece.data : "", piece.length};
    while (slice_starts(text, SLICE("</>")))
        text = slice_from(text, strlen("</>"));
    return text;
}

/* The innermost open element; NULL outside the root. */
static PageElement *current_element(const Page *page) {
    return page->levels.count ? &page->elements.items[VECTOR_LAST(page->levels).serial - 1] : NULL;
}

Slice page_element_name(const PageElement *element, const Window *window) {
    if (element->start == element->tag_end)
        return slice_of(gumbo_normalized_tagname(element->tag));
    return html_name(window_between(window, element->start + 1, element->tag_end));
}

/* ---- Start tags ---- */

static Slice name_in_tree(TagBuilder *builder, const GumboElement *element, Slice written) {
    if (element->tag_namespace == GUMBO_NAMESPACE_SVG) {
        const char *name =
            gumbo_normalize_svg_tagname(&(GumboStringPiece){written.data, written.size});
        if (name)
            return slice_of(name);
    }
    if (element->tag != GUMBO_TAG_UNKNOWN)
        return slice_of(gumbo_normalized_tagname(element->tag));
    return tag_builder_decode(builder, written, HTML_IN_NAME);
}

/* Gumbo takes the prefix off xlink:href and the like. */
static Slice attribute_name(TagBuilder *builder, const GumboAttribute *attribute) {
    static const char *const prefixes[] = {[GUMBO_ATTR_NAMESPACE_XLINK] = "xlink:",
                                           [GUMBO_ATTR_NAMESPACE_XML] = "xml:",
                                           [GUMBO_ATTR_NAMESPACE_XMLNS] = "xmlns:"};
    Slice name = slice_of(attribute->name);
    if (attribute->attr_namespace == GUMBO_ATTR_NAMESPACE_NONE || slice_is(name, "xmlns"))
        return name;
    return tag_builder_join(builder, slice_of(prefixes[attribute->attr_namespace]), name);
}

/* After a repeated attribute with no value, as in <a x x href=y>, gumbo joins that name to the next
 * one, or drops the next value. Browsers do not. */
static bool has_misread_attribute(const GumboElement *element, Slice rest) {
    size_t count = 0;
    bool any_lacks_value = false;
    for (RawAttribute raw; html_next_attribute(&rest, &raw); count++)
        any_lacks_value |= raw.quoted.size == 0;
    return any_lacks_value && count > element->attributes.length;
}

static void add_attributes(TagBuilder *builder, const GumboNode *node, Slice rest) {
    static const char *const uris[] = {[GUMBO_NAMESPACE_HTML] = "http://www.w3.org/1999/xhtml",
                                       [GUMBO_NAMESPACE_SVG] = "http://www.w3.org/2000/svg",
                                       [GUMBO_NAMESPACE_MATHML] =
                                           "http://www.w3.org/1998/Math/MathML"};
    const GumboElement *element = &node->v.element;
    bool is_misread = has_misread_attribute(element, rest);
    if (is_misread)
        tag_builder_add_written(builder, rest);
    for (unsigned i = 0; !is_misread && i < element->attributes.length; i++) {
        const GumboAttribute *attribute = element->attributes.data[i];
        tag_builder_add(builder, attribute_name(builder, attribute), slice_of(attribute->value));
    }
    if (node->parent->type == GUMBO_NODE_DOCUMENT ||
        node->parent->v.element.tag_namespace != element->tag_namespace)
        builder->failed |= !VECTOR_ADD(
            builder->attributes,
            (Attribute){.name = SLICE("xmlns"), .value = slice_of(uris[element->tag_namespace])});
}

static bool send_start_tag(const PageWalk *walk, const GumboNode *node) {
    const Document *document = walk->window->document;
    const PageElement *element = current_element(walk->page);
    if (node->v.element.attributes.length > document->limits->of[LIMIT_ATTRIBUTES])
        return FAIL_LIMIT(document->limits, LIMIT_ATTRIBUTES, "this element",
                          window_place(walk->window, element->start), document->error);
    TagBuilder *builder = &walk->page->builder;
    Slice written = page_element_name(element, walk->window);
    size_t name_end = smaller(element->start + 1 + written.size, element->tag_end);
    tag_builder_clear(builder);
    add_attributes(builder, node, window_between(walk->window, name_end, element->tag_end));
    Tag tag = tag_builder_finish(builder, name_in_tree(builder, &node->v.element, written),
                                 element->start, element->tag_end);
    return builder->failed ? FAIL_MEMORY(document->error) : selector_start(walk->selector, &tag);
}

static bool open_element(const PageWalk *walk, const GumboNode *node) {
    Page *page = walk->page;
    const PageElement *parent = current_element(page);
    Slice tag = source_of(node->v.element.original_tag);
    /* Gumbo gives the br that </br> stands for that end tag. */
    if (slice_starts(tag, SLICE("</")))
        tag.size = 0;
    size_t implied_at = parent ? parent->end : 0;
    PageElement element = {.start = tag.size ? window_offset(walk->window, tag.data) : implied_at,
                           .depth = (uint32_t)page->levels.count + 1,
                           .open_sibling = parent ? parent->open_child : 0,
                           .tag = node->v.element.tag,
                           .parent = parent ? VECTOR_LAST(page->levels).serial : 0};
    element.tag_end = element.end = element.start + tag.size;
    if (node->v.element.tag_namespace == GUMBO_NAMESPACE_HTML)
        element.traits = html_traits(page_element_name(&element, walk->window));
    else
        element.is_self_closed = html_is_self_closing(tag);
    struct PageLevel level = {.node = node, .serial = (uint32_t)page->elements.count + 1};
    if (!VECTOR_ADD(page->elements, element) || !VECTOR_ADD(page->levels, level))
        return FAIL_MEMORY(walk->window->document->error);
    return !walk->selector || send_start_tag(walk, node);
}

/* ---- Content and end tags ---- */

static bool is_blank(Slice text) {
    return html_skip_space(text.data, slice_end(text)) == slice_end(text);
}

/* A text node runs on across tags that end nothing, as in "<p>7</body>\n</html>\n". Those, and the
 * white space after them, are left out of the element's content. */
static void extend_over_text(const PageWalk *walk, PageElement *element, Slice rest) {
    bool is_raw = element->traits & (HTML_RAW_TEXT | HTML_ESCAPABLE_TEXT);
    while (rest.size) {
        size_t size = is_raw ? 0 : html_markup_size(rest);
        if (size == 0) {
            const char *next = memchr(rest.data + 1, '<', rest.size - 1);
            size = next ? (size_t)(next - rest.data) : rest.size;
            size_t offset = window_offset(walk->window, rest.data);
            if (offset == element->end || !is_blank(slice_head(rest, size)))
                element->end = larger(element->end, offset + size);
        }
        rest = slice_from(rest, size);
    }
}

static bool read_leaf(PageWalk *walk, const GumboNode *node) {
    PageElement *element = current_element(walk->page);
    Slice source = source_of(node->v.text.original_text);
    bool is_comment = node->type == GUMBO_NODE_COMMENT;
    if (element) {
        size_t before = element->end;
        if (!is_comment)
            extend_over_text(walk, element, source);
        else if (source.size)
            element->end = larger(before, window_offset(walk->window, slice_end(source)));
        element->open_child = element->end == before ? element->open_child : 0;
    }
    size_t sent = walk->text_sent;
    walk->text_sent = 0;
    if (!walk->selector || !selector_is_listening(walk->selector))
        return true;
    Slice text = slice_of(node->v.text.text + sent);
    return is_comment ? selector_comment_or_pi(walk->selector, SLICE(""), text)
                      : selector_text(walk->selector, text);
}

/* The element's own end tag; empty if it has none. */
static Slice find_end_tag(const PageWalk *walk, const GumboNode *node, const PageElement *element) {
    Window *window = walk->window;
    Slice tag = source_of(node->v.element.original_end_tag);
    /* Gumbo records no end for a form. */
    if (element->tag == GUMBO_TAG_FORM) {
        tag = window_between(window, element->end, window_end(window));
        const char *next = memchr(tag.data, '<', tag.size);
        tag = next ? slice_between(next, slice_end(tag)) : SLICE("");
        tag.size = html_markup_size(tag);
    }
    bool is_own =
        slice_starts(tag, SLICE("</")) && window_offset(window, tag.data) >= element->end &&
        slice_equal_caseless(html_name(slice_from(tag, 2)), page_element_name(element, window));
    return is_own ? tag : SLICE("");
}

/* Gumbo 0.10 puts the text before </form> after the form, at the start of the next text node. This
 * sends it from inside the form, as browsers have it. `end_tag` is the form's. */
static bool take_back_form_text(PageWalk *walk, const GumboNode *form, size_t start,
                                Slice end_tag) {
    const GumboVector *siblings = &form->parent->v.element.children;
    size_t index = form->index_within_parent + 1;
    const GumboNode *next = index < siblings->length ? siblings->data[index] : NULL;
    Slice raw = slice_between(window_at(walk->window, start), end_tag.data);
    if (!next || (next->type != GUMBO_NODE_TEXT && next->type != GUMBO_NODE_WHITESPACE) ||
        next->v.text.original_text.data >= end_tag.data)
        return true;
    Slice text = tag_builder_decode(&walk->page->builder, raw, HTML_IN_CONTENT);
    if (walk->page->builder.failed)
        return FAIL_MEMORY(walk->window->document->error);
    if (!slice_starts(slice_of(next->v.text.text), text))
        return true;
    walk->text_sent = text.size;
    return !selector_is_listening(walk->selector) || selector_text(walk->selector, text);
}

static bool close_element(PageWalk *walk) {
    Page *page = walk->page;
    PageElement *element = current_element(page);
    struct PageLevel level = page->levels.items[--page->levels.count];
    bool is_closed = element->is_self_closed || (element->traits & HTML_VOID) ||
                     (level.node->parse_flags & GUMBO_INSERTION_CONVERTED_FROM_END_TAG);
    Slice tag = is_closed ? SLICE("") : find_end_tag(walk, level.node, element);
    if (element->tag == GUMBO_TAG_FORM && tag.size && walk->selector &&
        !take_back_form_text(walk, level.node, element->end, tag))
        return false;
    element->end_tag = tag.size ? window_offset(walk->window, tag.data) : element->end;
    element->end = element->end_tag + tag.size;
    element->is_open = !is_closed && tag.size == 0;
    PageElement *parent = current_element(page);
    if (parent) {
        parent->end = larger(parent->end, element->end);
        parent->open_child = element->is_open ? level.serial : 0;
    }
    return !walk->selector || selector_end(walk->selector, element->end_tag, element->end);
}

static bool read_node(PageWalk *walk, const GumboNode *node) {
    bool is_element = node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE;
    return is_element ? open_element(walk, node) : read_leaf(walk, node);
}

/* Reads a child of the document, and all that is below it. */
static bool read_subtree(PageWalk *walk, const GumboNode *top) {
    bool ok = read_node(walk, top);
    while (ok && walk->page->levels.count) {
        struct PageLevel *level = &VECTOR_LAST(walk->page->levels);
        const GumboVector *children = &level->node->v.element.children;
        ok = level->next < children->length ? read_node(walk, children->data[level->next++])
                                            : close_element(walk);
    }
    return ok;
}

bool page_read(Page *page, Window *window, Selector *selector) {
    page->elements.count = page->levels.count = 0;
    Slice bytes = buffer_slice(&window->bytes);
    if (slice_starts(bytes, BYTE_ORDER_MARK))
        bytes = slice_from(bytes, BYTE_ORDER_MARK.size);
    bool ok = gumbo_tree_parse(&page->tree, window, bytes);
    PageWalk walk = {.page = page, .window = window, .selector = selector};
    for (unsigned i = 0; ok && i < page->tree.document->v.document.children.length; i++)
        ok = read_subtree(&walk, page->tree.document->v.document.children.data[i]);
    gumbo_tree_clear(&page->tree);
    return ok;
}

void page_free(Page *page) {
    free(page->elements.items);
    free(page->levels.items);
    gumbo_tree_free(&page->tree);
    tag_builder_free(&page->builder);
}

void page_add_end_tags(const Page *page, const Window *window, size_t serial, Buffer *out) {
    size_t size = 0;
    for (size_t at = serial; at; at = page_element(page, at)->open_child)
        size += page_element_name(page_element(page, at), window).size + strlen("</>");
    char *room = buffer_room(out, size);
    if (!room)
        return;
    out->size += size;
    /* The innermost comes first, so the tags are filled in from the end. */
    for (size_t at = serial; at; at = page_element(page, at)->open_child) {
        Slice name = page_element_name(page_element(page, at), window);
        size -= name.size + strlen("</>");
        *(char *)mempcpy(mempcpy(room + size, "</", 2), name.data, name.size) = '>';
    }
}
