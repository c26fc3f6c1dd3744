/* A document's addresses: the values of $url and $path, and the base URLs that its links are
 * resolved against. The Selector keeps them up to date as start tags go by. */
#pragma once

#include "base/url.h"
#include "document/tag.h"
#include "document/window.h"
#include "xpath/parse.h"

/* Each relative link repeats its base, so a longer base counts as an invalid one. */
enum { MAX_BASE_SIZE = 8192 };

/* The base that an xml:base attribute gives to its element and all inside it. */
typedef struct XmlBase {
    Url url; /* points to `text`, and is empty if the attribute gives no absolute URL */
    size_t depth;
    struct XmlBase *outer;       /* the one that it overrides, or NULL */
    struct XmlBase *next_closed; /* in the list of those whose elements have ended */
    size_t needed_until;         /* no match that starts past this offset refers to it */
    char text[];
} XmlBase;

/* The kind of node that a value comes from. */
typedef enum {
    VALUE_TEXT,      /* an element's text, or the result of an expression */
    VALUE_ATTRIBUTE, /* an attribute that is none of the following */
    VALUE_LINK,      /* an attribute that holds a URL in a page, such as href */
    VALUE_LINK_LIST, /* one that holds several, such as srcset */
    VALUE_PAGE_BASE  /* the href of a page's <base>, to which no <base> applies */
} ValueKind;

/* Where a value stands, as far as resolving it depends on that. */
typedef struct {
    XmlBase *xml_base; /* NULL if none is in scope */
    ValueKind kind;
} ValueOrigin;

typedef struct {
    Window *window;
    unsigned wanted_variables; /* a bit for each Variable that some query uses */
    bool wants_bases;          /* for the links of a page */
    bool has_url_keys;         /* which need bases in any document */

    bool is_open; /* what follows has been set for this document */
    Buffer variables[VARIABLE_COUNT];
    Url document_url, page_base; /* each is empty if there is none */
    Buffer document_url_text, page_base_text, scratch;
    bool has_page_base;    /* a <base> with an href has been seen, even if that is invalid */
    size_t page_base_from; /* the offset from which `page_base` applies */
    size_t inert_depth;    /* of the outermost open template, svg or math element; or 0 */
    XmlBase *xml_base;     /* the innermost one at the latest start tag; or NULL */
    XmlBase *closed;       /* matches that still wait, and trees, may refer to these */
    size_t xml_base_bytes;
    size_t bytes_left; /* by the latest addresses_release */
} Addresses;

static inline void addresses_init(Addresses *addresses, Window *window) {
    *addresses = (Addresses){.window = window};
}

static inline bool addresses_are_wanted(const Addresses *addresses) {
    return addresses->wanted_variables || addresses->wants_bases;
}

/* Whether this document's start tags can give a base that some key needs. */
static inline bool addresses_need_tags(const Addresses *addresses) {
    return addresses->has_url_keys ||
           (addresses->wants_bases && addresses->window->document->runs_scripts);
}

void addresses_reset(Addresses *addresses);
void addresses_free(Addresses *addresses);

/* Reads the Document's facts, unless that has been done since addresses_reset. Fails if a wanted
 * variable has no value. */
bool addresses_open(Addresses *addresses);

/* Notes a <base> or an xml:base. Fills the Document's error if it fails. */
bool addresses_note_tag(Addresses *addresses, const Tag *tag, size_t depth);

/* Says that the origin's base is needed for a match that starts at `offset`. */
static inline void addresses_keep_origin(ValueOrigin origin, size_t offset) {
    if (origin.xml_base)
        origin.xml_base->needed_until = larger(origin.xml_base->needed_until, offset);
}

/* Whether enough has been added to be worth an addresses_release. */
static inline bool addresses_may_release(const Addresses *addresses) {
    return addresses->closed && addresses->xml_base_bytes > addresses->bytes_left * 3 / 2;
}

/* Frees the closed XmlBases that no match from the offset `oldest_needed` on refers to. */
void addresses_release(Addresses *addresses, size_t oldest_needed);

/* Whether a <base> may still come that would apply to the links before the offset `parsed`. */
bool addresses_await_page_base(const Addresses *addresses, size_t parsed);

/* The origin of an element's text or, unless `attribute` is empty, of that attribute's value.
 * `xml_base` is the one in scope at that element or at any inside it. */
ValueOrigin addresses_origin(const Addresses *addresses, XmlBase *xml_base, size_t depth,
                             Slice element, Slice attribute);

/* The base for a value of the target that starts at `offset`; NULL if there is none. */
const Url *addresses_base(const Addresses *addresses, ValueOrigin origin, size_t offset);
