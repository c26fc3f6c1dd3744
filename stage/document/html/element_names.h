/* What HTML's parser makes of an element because of its name. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

typedef enum {
    HTML_VOID = 1 << 0,           /* it has no content and no end tag */
    HTML_RAW_TEXT = 1 << 1,       /* its content has neither tags nor references */
    HTML_ESCAPABLE_TEXT = 1 << 2, /* its content has references, but no tags */
    HTML_HOLDS_NO_TEXT = 1 << 3,  /* text in it is moved elsewhere, or ignored */
    HTML_NEVER_NESTS = 1 << 4,    /* its start tag ends an open element of its kind */
    HTML_MAY_BE_IGNORED = 1 << 5, /* in some places, its start tag makes no element */
    HTML_FITS_SELECT = 1 << 6,    /* it is not ignored inside a select */
    HTML_ENDS_FOREIGN = 1 << 7,   /* its start tag ends open SVG and MathML elements */
    HTML_HOLDS_HTML = 1 << 8,     /* in SVG or MathML, HTML may start again inside it */
    HTML_CHANGES_MODE = 1 << 9    /* the tags that follow it may be read differently */
} HtmlTrait;

/* A name's last eight bytes in lower case, which tell most names apart. */
typedef uint64_t HtmlNameCode;

static inline char html_lower(char byte) {
    return (char)(byte | ((unsigned char)(byte - 'A') < 26) << 5);
}

static inline HtmlNameCode html_name_code_add(HtmlNameCode code, char byte) {
    return code << 8 | (unsigned char)html_lower(byte);
}

HtmlNameCode html_name_code(Slice name);

enum { HTML_NAME_SLOTS = 512 };

static inline size_t html_name_slot(HtmlNameCode code) {
    return (size_t)(code * 0x9E3779B97F4A7C15U >> 55);
}

/* An open-addressed hash table, in which a slot with no traits is free. */
typedef struct {
    struct {
        HtmlNameCode code;
        const char *name;
        unsigned size, traits;
    } slots[HTML_NAME_SLOTS];
} HtmlNames;

const HtmlNames *html_names(void);

static inline unsigned html_names_find(const HtmlNames *names, Slice name, HtmlNameCode code) {
    for (size_t i = html_name_slot(code); names->slots[i].traits; i = (i + 1) % HTML_NAME_SLOTS)
        if (names->slots[i].code == code && names->slots[i].size == name.size &&
            (name.size <= sizeof code ||
             slice_equal_caseless(name, (Slice){names->slots[i].name, name.size})))
            return names->slots[i].traits;
    return 0;
}

/* The HtmlTraits of `name`, in any case. */
unsigned html_traits(Slice name);
