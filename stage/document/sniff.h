/* Tells what kind of markup a document is from its Content-Type, its first bytes and its name. */
#pragma once

#include "base/slice.h"

typedef enum {
    MARKUP_UNDECIDED, /* more bytes are needed */
    MARKUP_XML,       /* or no markup at all, which the XML parser will say */
    MARKUP_SVG,
    MARKUP_FEED,         /* RSS, Atom, an RDF feed or a sitemap */
    MARKUP_XHTML,        /* a page that is XML if it is well-formed, and otherwise HTML */
    MARKUP_STRICT_XHTML, /* a page that can only be XML */
    MARKUP_HTML
} MarkupKind;

/* No more of a document than this is looked at. */
enum { SNIFF_SIZE = 1 << 16 };

typedef struct {
    Slice head;               /* the document's first bytes, in any encoding */
    bool is_whole;            /* no bytes follow `head` */
    const char *path;         /* may be NULL, and may end in a query, as crawlers name files */
    const char *content_type; /* may be NULL, and may have parameters */
} Evidence;

MarkupKind sniff_kind(const Evidence *evidence);

/* Whether a page, or a part of one, commonly starts with an element of this name. */
bool sniff_is_page_root(Slice name);

typedef enum { MARKUP_NO, MARKUP_MAYBE, MARKUP_YES } MarkupGuess;

/* Whether a file in a folder or an archive, or a response in a WARC, is a document to take.
 * sniff_by_label needs no bytes; after MARKUP_MAYBE, ask sniff_is_markup. */
MarkupGuess sniff_by_label(const char *path, const char *content_type);
bool sniff_is_markup(const Evidence *evidence);

/* How many bytes of junk, such as a server's warnings, come before the XML in `head`, which is in
 * UTF-8 or another superset of ASCII. SIZE_MAX if more bytes are needed to tell. */
size_t sniff_junk_size(Slice head, bool is_whole);

/* The value of a Content-Type's charset parameter; empty if it has none. */
Slice content_type_charset(const char *content_type);
