/* Reads an HTML page with gumbo, and works out which of its bytes each element has. Gumbo's own
 * offsets for an element's end are often missing, or lie past tags that the element does not own.
 */
#pragma once

#include "match/selector.h"
#include "parse/html/gumbo_tree.h"
#include "parse/html/tag_builder.h"

typedef struct {
    size_t start,
        tag_end;         /* of its start tag, which its clones share; equal if it is only implied */
    size_t end_tag, end; /* equal if it has no end tag, and then at the end of its content */
    uint32_t depth;
    /* The serial of an element that is still open at the end of this one's content, and of one that
     * is open where this one starts: its last child, and the sibling before it. Otherwise 0. */
    uint32_t open_child, open_sibling;
    uint32_t parent; /* its serial; 0 for the root */
    GumboTag tag;
    bool is_open;        /* it could have an end tag, but has none */
    bool is_self_closed; /* by "/>", which only SVG and MathML honour */
    unsigned traits;     /* the HtmlTraits of its name; none in SVG and MathML */
} PageElement;

/* A zeroed Page is empty. */
typedef struct {
    VECTOR(PageElement) elements; /* in the tree's order, so that an index is a serial less 1 */
    GumboTree tree;
    TagBuilder builder;
    VECTOR(struct PageLevel) levels;
} Page;

/* Parses all that is in `window`. `selector`, unless it is NULL, gets the tree's events. */
bool page_read(Page *page, Window *window, Selector *selector);
void page_free(Page *page);

static inline const PageElement *page_element(const Page *page, size_t serial) {
    return &page->elements.items[serial - 1];
}

/* The element's name as its tag spells it. */
Slice page_element_name(const PageElement *element, const Window *window);

/* Appends end tags for the element `serial`, which may be 0, and for all that is open inside it. */
void page_add_end_tags(const Page *page, const Window *window, size_t serial, Buffer *out);
