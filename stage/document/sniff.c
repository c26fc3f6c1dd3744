#include "document/sniff.h"

#include "base/convert.h"
#include "base/name.h"
#include "base/text.h"
#include "document/markup.h"

/* ---- Names and media types ---- */

/* What a document's Content-Type or name says of it. */
typedef enum {
    LABEL_NONE,      /* there is neither */
    LABEL_NO_SUFFIX, /* a name with no suffix, or a type that says nothing */
    LABEL_UNKNOWN,   /* a suffix such as .php, which anything may have */
    LABEL_OTHER,     /* certainly not a document, though it may look like one */
    LABEL_XML,
    LABEL_FEED,
    LABEL_XHTML,
    LABEL_HTML
} Label;

static Label label_of_suffix(Slice suffix) {
    if (slice_is_among(suffix, "xml "))
        return LABEL_XML;
    if (slice_is_among(suffix, "html htm shtml "))
        return LABEL_HTML;
    if (slice_is_among(suffix, "xhtml xht "))
        return LABEL_XHTML;
    if (slice_is_among(suffix, "rss atom "))
        return LABEL_FEED;
    bool is_other =
        slice_is_among(suffix, "txt md css js json csv tsv png jpg jpeg gif webp ico pdf woff "
                               "woff2 bak orig old tmp part swp ");
    return is_other || slice_end(suffix)[-1] == '~' ? LABEL_OTHER : LABEL_UNKNOWN;
}

static Label label_of_name(Slice name) {
    const char *dot = memrchr(name.data, '.', name.size);
    if (!dot || dot == name.data)
        return LABEL_NO_SUFFIX;
    Slice suffix = slice_between(dot + 1, slice_end(name));
    if (slice_is_among(suffix, "gz zst xz bz2 "))
        return label_of_name(slice_between(name.data, dot));
    return label_of_suffix(suffix);
}

static bool is_markup_label(Label label) {
    return label == LABEL_XML || label == LABEL_FEED || label == LABEL_XHTML || label == LABEL_HTML;
}

/* wget names a file `feed.xml?page=2`, and with --adjust-extension `view.php?id=2.html`. */
static Label label_of_path(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    Label whole = label_of_name(slice_of(name));
    const char *query = strchr(name, '?');
    return !query || is_markup_label(whole) ? whole : label_of_name(slice_between(name, query));
}

static Label label_of_type(const char *content_type) {
    Slice type = text_trim((Slice){content_type, strcspn(content_type, ";,")});
    if (slice_is_among(type, "text/html "))
        return LABEL_HTML;
    if (slice_is_among(type, "application/xhtml+xml "))
        return LABEL_XHTML;
    if (slice_is_among(type, "application/rss+xml application/atom+xml "))
        return LABEL_FEED;
    if (type.size > 4 && slice_is_among(slice_from(type, type.size - 4), "/xml +xml "))
        return LABEL_XML;
    bool says_nothing = !memchr(type.data, '/', type.size) ||
                        slice_is_among(type, "application/octet-stream unknown/unknown "
                                             "application/unknown */* ");
    return says_nothing ? LABEL_NONE : LABEL_OTHER;
}

static Label label_of(const char *path, const char *content_type) {
    Label label = content_type ? label_of_type(content_type) : LABEL_NONE;
    return label == LABEL_NONE && path ? label_of_path(path) : label;
}

Slice content_type_charset(const char *content_type) {
    for (const char *at = content_type; (at = strchr(at, ';'));) {
        at += 1 + strspn(at + 1, " \t");
        if (!slice_starts_caseless(slice_of(at), SLICE("charset=")))
            continue;
        at += strlen("charset=");
        at += strspn(at, "\"' ");
        return (Slice){at, strcspn(at, "\"';, \t")};
    }
    return SLICE("");
}

/* ---- The first bytes ---- */

static Slice skip_space(Slice text) {
    while (text.size && is_xml_space(*text.data))
        text = slice_from(text, 1);
    return text;
}

/* What follows `closer`; its data is NULL if `closer` does not come. */
static Slice past(Slice text, Slice closer) {
    const char *at = slice_find(text, closer);
    return at ? slice_between(at + closer.size, slice_end(text)) : (Slice){NULL, 0};
}

static Slice name_at(Slice text) {
    size_t size = 0;
    while (size < text.size && !is_xml_space(text.data[size]) && !strchr("/>[", text.data[size]))
        size++;
    return slice_head(text, size);
}

static bool starts_tag(Slice text) {
    return text.size > 1 && *text.data == '<' &&
           (name_starts_ascii(text.data[1]) || (signed char)text.data[1] < 0);
}

static bool has_feed_name(Slice name) {
    return slice_is_among(name_local(name), "rss feed urlset sitemapindex ");
}

static bool is_rdf(Slice name) {
    return slice_is(name_local(name), "RDF");
}

/* Whether `text` starts with a tag of the kind in which a web server's scripts print warnings. */
static bool starts_warning(Slice text) {
    return starts_tag(text) &&
           slice_is_among(name_at(slice_from(text, 1)), "br b font pre script ");
}

/* Whether `text`, which is not white space, starts as XML or a page does. */
static bool starts_document(Slice text) {
    return starts_tag(text) || slice_starts(text, SLICE("<?")) || slice_starts(text, SLICE("<!"));
}

/* Where the declaration stands that only white space and comments precede; or NULL. */
static const char *find_late_declaration(Slice text, bool *needs_more) {
    *needs_more = true;
    while (slice_starts(text = skip_space(text), SLICE("<!--")))
        if (!(text = past(text, SLICE("-->"))).data)
            return NULL;
    *needs_more = text.size <= strlen("<?xml") && (text.size == 0 || *text.data == '<');
    bool found = text.size > strlen("<?xml") && slice_starts(text, SLICE("<?xml")) &&
                 is_xml_space(text.data[strlen("<?xml")]);
    return found ? text.data : NULL;
}

/* Where a declaration, a DOCTYPE or, if `takes_root`, the root of a feed or a page first stands. */
static const char *find_start(Slice text, bool takes_root) {
    for (const char *at; (at = memchr(text.data, '<', text.size));) {
        text = slice_between(at + 1, slice_end(text));
        Slice name = name_at(slice_head(text, sizeof "sitemap:sitemapindex"));
        if (slice_starts(text, SLICE("![CDATA[")))
            return NULL;
        bool is_comment = slice_starts(text, SLICE("!--"));
        if (is_comment || (slice_starts(text, SLICE("?")) && !slice_is_among(name, "?xml "))) {
            if (!(text = past(text, is_comment ? SLICE("-->") : SLICE("?>"))).data)
                return NULL;
            continue;
        }
        if (slice_is(name, "script") && !(text = past(text, SLICE("</script"))).data)
            return NULL;
        bool is_root = has_feed_name(name) || is_rdf(name) || slice_is_among(name, "html ");
        if (name.size < text.size &&
            (slice_is_among(name, "?xml !doctype ") || (takes_root && is_root)))
            return at;
    }
    return NULL;
}

/* Whether the element that starts `text` ends before another starts, so that it is not the root of
 * what follows. */
static bool starts_leaf(Slice text) {
    Slice token;
    TokenKind kind = markup_next_token(&text, &token);
    if (kind != TOKEN_OPEN)
        return kind == TOKEN_EMPTY;
    kind = markup_next_token(&text, &token);
    return (kind == TOKEN_TEXT ? markup_next_token(&text, &token) : kind) == TOKEN_CLOSE;
}

size_t sniff_junk_size(Slice head, bool is_whole) {
    is_whole |= head.size >= SNIFF_SIZE;
    head = slice_head(head, SNIFF_SIZE);
    size_t mark = slice_starts(head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
    Slice text = skip_space(slice_from(head, mark));
    bool needs_more;
    const char *start = find_late_declaration(text, &needs_more);
    if (start)
        return start == head.data + mark ? 0 : (size_t)(start - head.data);
    needs_more |= text.size <= strlen("<script") && starts_tag(text) &&
                  name_at(slice_from(text, 1)).size == text.size - 1;
    if (needs_more && !is_whole)
        return SIZE_MAX;
    if (text.size == 0 || (starts_document(text) && !starts_warning(text)))
        return 0;
    if ((start = find_start(text, !starts_warning(text) || starts_leaf(text))))
        return (size_t)(start - head.data);
    if (!is_whole)
        return SIZE_MAX;
    start = memchr(text.data, '<', text.size);
    return start && start != text.data ? (size_t)(start - head.data) : 0;
}

/* What comes before the root's content. */
typedef struct {
    bool has_junk, has_declaration, has_any_doctype, has_html_doctype, has_subset;
    Slice root;       /* its name, or that in a DOCTYPE with an internal subset; may be empty */
    Slice attributes; /* of the root */
} Preamble;

/* Takes a DOCTYPE off `*text`. False if it has an internal subset, which only a parser can pass. */
static bool take_doctype(Slice *text, Preamble *preamble) {
    Slice rest = skip_space(slice_from(*text, strlen("<!DOCTYPE")));
    *text = past(rest, SLICE(">"));
    preamble->has_any_doctype = true;
    preamble->has_html_doctype = slice_is_among(name_at(rest), "html ");
    if (!text->data || !memchr(rest.data, '[', rest.size - text->size))
        return true;
    preamble->root = name_at(rest);
    preamble->has_subset = true;
    preamble->has_declaration = true; /* only XML has an internal subset */
    return false;
}

/* False if `text` ends before the root's start tag does. */
static bool read_preamble(Slice text, Preamble *preamble) {
    while (text.data && (text = skip_space(text)).size) {
        if (slice_starts(text, SLICE("<?"))) {
            preamble->has_declaration |= slice_is(name_at(text), "<?xml");
            text = past(text, preamble->has_html_doctype ? SLICE(">") : SLICE("?>"));
        } else if (slice_starts(text, SLICE("<!--"))) {
            text = past(text, SLICE("-->"));
        } else if (slice_starts_caseless(text, SLICE("<!DOCTYPE"))) {
            if (!take_doctype(&text, preamble))
                return true;
        } else if (slice_starts(text, SLICE("<!"))) {
            text = past(text, SLICE(">"));
        } else if (!starts_tag(text)) {
            return text.size > 1;
        } else {
            Slice content = past(text, SLICE(">"));
            preamble->root = name_at(slice_from(text, 1));
            preamble->attributes = slice_head(text, text.size - content.size);
            return content.data != NULL;
        }
    }
    return false;
}

static bool is_rdf_feed(const Preamble *preamble) {
    return is_rdf(preamble->root) &&
           (slice_find(preamble->attributes, SLICE("purl.org/rss/1.0/")) ||
            slice_find(preamble->attributes, SLICE("netscape.com/rdf/simple/")));
}

bool sniff_is_page_root(Slice name) {
    return slice_is_among(name,
                          "html head body meta title script style link frameset iframe div h1 p br "
                          "center font ");
}

/* Whether a file with no telling name, and no declaration, starts as only a part of a page does. */
static bool starts_page(const Preamble *preamble) {
    return !preamble->has_declaration && !preamble->has_any_doctype &&
           !slice_find(preamble->attributes, SLICE("xmlns")) && sniff_is_page_root(preamble->root);
}

static MarkupKind kind_of_preamble(const Preamble *preamble, Label label, bool has_type) {
    if (has_feed_name(preamble->root) || is_rdf_feed(preamble))
        return MARKUP_FEED;
    if (label == LABEL_HTML && has_type)
        return MARKUP_HTML;
    bool is_page =
        preamble->has_html_doctype || slice_is_among(name_local(preamble->root), "html ");
    if (!is_page && slice_is(name_local(preamble->root), "svg") && label != LABEL_HTML)
        return MARKUP_SVG;
    bool claims_xml =
        preamble->has_declaration || name_prefix(preamble->root).size ||
        slice_find(preamble->attributes, SLICE("xmlns=\"http://www.w3.org/1999/xhtml")) ||
        slice_find(preamble->attributes, SLICE("xmlns='http://www.w3.org/1999/xhtml"));
    if (is_page && preamble->has_subset && label == LABEL_XML)
        return MARKUP_STRICT_XHTML;
    if (is_page || label == LABEL_HTML || label == LABEL_XHTML)
        return claims_xml || label == LABEL_XML || label == LABEL_XHTML ? MARKUP_XHTML
                                                                        : MARKUP_HTML;
    if (label == LABEL_FEED)
        return MARKUP_FEED;
    bool has_vague_name = label == LABEL_NO_SUFFIX || label == LABEL_UNKNOWN;
    return has_vague_name && starts_page(preamble) ? MARKUP_XHTML : MARKUP_XML;
}

enum { MAX_NARROWED_SIZE = 4096 };

/* Markup is ASCII, so UTF-16 and UTF-32 are sniffed with their mark and zero bytes left out. */
static Evidence narrow(const Evidence *evidence, char room[MAX_NARROWED_SIZE]) {
    Evidence result = *evidence;
    Slice head = slice_head(evidence->head, SNIFF_SIZE);
    result.head = head;
    result.is_whole |= head.size == SNIFF_SIZE;
    const char *marked = encoding_of_mark(head);
    if (!memchr(head.data, '\0', smaller(head.size, 4)) && !(marked && marked[4] != '8'))
        return result;
    size_t size = 0;
    for (size_t i = 0; i < head.size && size < MAX_NARROWED_SIZE; i++)
        if (head.data[i] && (size || (unsigned char)head.data[i] < 0xFE))
            room[size++] = head.data[i];
    result.head = (Slice){room, size};
    result.is_whole |= size == MAX_NARROWED_SIZE;
    return result;
}

/* False if more bytes are needed. */
static bool read_evidence(const Evidence *evidence, Preamble *preamble) {
    Slice head = evidence->head;
    *preamble = (Preamble){.root = SLICE(""), .attributes = SLICE("")};
    size_t junk = sniff_junk_size(head, evidence->is_whole);
    if (junk == SIZE_MAX)
        return false;
    size_t mark = slice_starts(head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
    preamble->has_junk = junk && *skip_space(slice_from(head, mark)).data != '<';
    return read_preamble(slice_from(head, larger(junk, mark)), preamble) || evidence->is_whole;
}

MarkupKind sniff_kind(const Evidence *evidence) {
    char room[MAX_NARROWED_SIZE];
    Evidence narrowed = narrow(evidence, room);
    Preamble preamble;
    if (!read_evidence(&narrowed, &preamble))
        return MARKUP_UNDECIDED;
    bool has_type = label_of(NULL, evidence->content_type) != LABEL_NONE;
    return kind_of_preamble(&preamble, label_of(evidence->path, evidence->content_type), has_type);
}

MarkupGuess sniff_by_label(const char *path, const char *content_type) {
    Label label = label_of(path, content_type);
    if (is_markup_label(label))
        return MARKUP_YES;
    return label == LABEL_OTHER ? MARKUP_NO : MARKUP_MAYBE;
}

bool sniff_is_markup(const Evidence *evidence) {
    MarkupGuess guess = sniff_by_label(evidence->path, evidence->content_type);
    if (guess != MARKUP_MAYBE)
        return guess == MARKUP_YES;
    char room[MAX_NARROWED_SIZE];
    Evidence narrowed = narrow(evidence, room);
    narrowed.is_whole = true;
    Preamble preamble;
    read_evidence(&narrowed, &preamble);
    /* A program's source or a template may start with a tag too, or have a page inside it. */
    if (preamble.has_junk || slice_starts(narrowed.head, SLICE("<?php")))
        return false;
    if (preamble.has_declaration || preamble.has_any_doctype ||
        slice_find(preamble.attributes, SLICE("xmlns")))
        return true;
    if (label_of(evidence->path, NULL) != LABEL_UNKNOWN)
        return name_is_qualified(preamble.root);
    return kind_of_preamble(&preamble, LABEL_NONE, false) != MARKUP_XML;
}
