#include "document/encoding/detect.h"

#include "base/convert.h"
#include "base/text.h"
#include "document/encoding/prescan.h"
#include "document/sniff.h"

#include <libxml/parser.h>
#include <stdio.h>

enum { MAX_DECLARATION_SIZE = 4096 };

bool encoding_is_utf8(const char *name) {
    return strcmp(name, "UTF-8") == 0 || ucnv_compareNames(name, "UTF-8") == 0;
}

/* UTF-16 that has no byte order mark shows by the zero byte in its first character, a < or a
 * space. NULL for any other encoding. */
static const char *unmarked_utf16(Slice head) {
    if (head.size < 4 || !(head.data[2] | head.data[3]) || !head.data[0] == !head.data[1])
        return NULL;
    char first = (char)(head.data[0] | head.data[1]);
    if (first != '<' && !is_xml_space(first))
        return NULL;
    return head.data[0] ? "UTF-16LE" : "UTF-16BE";
}

/* The Unicode encoding that the first four bytes prove, or NULL. */
static const char *evident_encoding(Slice head, xmlCharEncoding family) {
    const char *marked = encoding_of_mark(head);
    if (marked)
        return marked;
    if (family == XML_CHAR_ENCODING_UTF16LE || family == XML_CHAR_ENCODING_UTF16BE)
        return family == XML_CHAR_ENCODING_UTF16LE ? "UTF-16LE" : "UTF-16BE";
    if (family == XML_CHAR_ENCODING_UCS4LE || family == XML_CHAR_ENCODING_UCS4BE)
        return family == XML_CHAR_ENCODING_UCS4LE ? "UTF-32LE" : "UTF-32BE";
    return unmarked_utf16(head);
}

/* ICU's plain UTF-16 and UTF-32 would drop a byte order mark, and write one of their own. */
static const char *with_byte_order(const char *forced, const char *evident) {
    UErrorCode status = U_ZERO_ERROR;
    const char *canonical = ucnv_getAlias(forced, 0, &status);
    if (!canonical || (strcmp(canonical, "UTF-16") != 0 && strcmp(canonical, "UTF-32") != 0))
        return forced;
    if (evident && strncmp(evident, canonical, strlen(canonical)) == 0)
        return evident;
    return canonical[4] == '1' ? "UTF-16BE" : "UTF-32BE";
}

/* The start of `head` as `encoding` reads it. */
static void read_as(const char *encoding, Slice head, Buffer *text) {
    Conversion conversion = {0};
    if (conversion_open(&conversion, encoding, "UTF-8"))
        conversion_run(&conversion, head, false, text);
    conversion_close(&conversion);
}

static bool has_declaration(Slice text) {
    return slice_starts(text, SLICE("<?xml")) && (text.size == 5 || is_xml_space(text.data[5]));
}

/* Leaves `name` alone if the declaration has none. A faulty one is left for libxml2 to refuse. */
static Detection read_declaration(Slice text, bool whole, char *name, size_t size) {
    if (!has_declaration(text))
        return DETECTION_DONE;
    const char *end = memchr(text.data, '>', text.size);
    if (!end)
        return whole ? DETECTION_DONE : DETECTION_NEEDS_MORE;
    const char *at = slice_find(slice_between(text.data, end), SLICE("encoding"));
    while (at && at < end && *at != '"' && *at != '\'')
        at++;
    const char *close = at && at < end ? memchr(at + 1, *at, (size_t)(end - at - 1)) : NULL;
    if (close)
        snprintf(name, size, "%.*s", SHOWN(slice_between(at + 1, close)));
    return DETECTION_DONE;
}

static void set_name(EncodingChoice *choice, const char *name) {
    *stpncpy(choice->name, name, sizeof choice->name - 1) = '\0';
}

/* ---- XML ---- */

typedef enum { FIT_NO_MEMORY, FIT_UNKNOWN, FIT_NO, FIT_YES } Fit;

/* Whether the encoding `name` reads `bytes` as text that starts with `start`. */
static Fit reads_as(const char *name, Slice bytes, Slice start) {
    /* ICU would take what follows a comma for options, and a slash for a path. */
    if (!*name || strpbrk(name, ",/"))
        return FIT_UNKNOWN;
    char text[MAX_ENCODING_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name, &status);
    bool is_known = converter != NULL;
    int32_t size = ucnv_toAlgorithmic(UCNV_UTF8, converter, text, sizeof text, bytes.data,
                                      (int32_t)smaller(bytes.size, sizeof "<?xml"), &status);
    ucnv_close(converter);
    if (status == U_MEMORY_ALLOCATION_ERROR)
        return FIT_NO_MEMORY;
    if (!is_known)
        return FIT_UNKNOWN;
    return U_SUCCESS(status) && slice_starts((Slice){text, (size_t)size}, start) ? FIT_YES : FIT_NO;
}

/* Whether a Content-Type's `charset` is possible for a document that has no byte order mark. */
static Fit charset_fits(const char *charset, Slice head, bool is_ebcdic) {
    if (strlen(charset) >= MAX_ENCODING_SIZE)
        return FIT_UNKNOWN;
    if (!is_ebcdic && encoding_is_utf8(charset))
        return FIT_YES;
    Fit fit = reads_as(charset, head, SLICE("<"));
    return fit == FIT_NO && !is_ebcdic ? reads_as(charset, SLICE("<?xml"), SLICE("<?xml")) : fit;
}

static bool check_declared(const Document *document, Slice head, EncodingChoice *choice) {
    Fit fit =
        encoding_is_utf8(choice->name) ? FIT_YES : reads_as(choice->name, head, SLICE("<?xml"));
    if (fit == FIT_NO_MEMORY)
        return FAIL_MEMORY(document->error);
    if (fit == FIT_UNKNOWN)
        return FAIL_DOCUMENT(document->error, NOWHERE, "unknown encoding '%s'", choice->name);
    if (fit == FIT_YES)
        return true;
    if (document->format != FORMAT_LENIENT || !has_declaration(head))
        return FAIL_DOCUMENT(document->error, NOWHERE, "the document is not in %s, as it declares",
                             choice->name);
    set_name(choice, "UTF-8");
    return true;
}

static Detection detect_declared(const Document *document, Slice head, bool whole, bool is_ebcdic,
                                 EncodingChoice *choice) {
    size_t junk =
        document->format == FORMAT_LENIENT && !is_ebcdic ? sniff_junk_size(head, whole) : 0;
    if (junk == SIZE_MAX || (head.size - junk < sizeof "<?xml" && !whole))
        return DETECTION_NEEDS_MORE;
    head = slice_head(slice_from(head, junk), MAX_DECLARATION_SIZE);
    Buffer text = {0};
    if (is_ebcdic)
        read_as("IBM037", head, &text);
    Detection detection = read_declaration(text.size ? buffer_slice(&text) : head,
                                           whole || head.size == MAX_DECLARATION_SIZE, choice->name,
                                           sizeof choice->name);
    buffer_free(&text);
    if (detection == DETECTION_DONE && !check_declared(document, head, choice))
        return DETECTION_FAILED;
    return detection;
}

/* Feeds that declare these two often hold bytes that only windows-1252 has. */
static bool is_often_understated(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    const char *canonical = encoding_is_utf8(name) ? NULL : ucnv_getAlias(name, 0, &status);
    return canonical &&
           (strcmp(canonical, "US-ASCII") == 0 || strcmp(canonical, "ISO-8859-1") == 0);
}

static Detection detect_in_xml(const Document *document, Slice head, bool whole, bool is_ebcdic,
                               EncodingChoice *choice) {
    Fit fit = document->charset ? charset_fits(document->charset, head, is_ebcdic) : FIT_NO;
    if (fit == FIT_NO_MEMORY) {
        FAIL_MEMORY(document->error);
        return DETECTION_FAILED;
    }
    Detection detection = DETECTION_DONE;
    if (fit == FIT_YES)
        set_name(choice, document->charset);
    else
        detection = detect_declared(document, head, whole, is_ebcdic, choice);
    choice->is_widened = document->format == FORMAT_LENIENT && is_often_understated(choice->name);
    return detection;
}

/* ---- HTML ---- */

static bool is_utf16(const WebEncoding *web) {
    return slice_starts(slice_of(web->name), SLICE("UTF-16"));
}

/* What the page itself declares. A declaration that could be read as ASCII is not in UTF-16. */
static const WebEncoding *declared_in_page(Slice page) {
    const WebEncoding *web = prescan_page(page);
    if (!web) {
        char label[MAX_ENCODING_SIZE] = "";
        read_declaration(slice_head(page, MAX_DECLARATION_SIZE), true, label, sizeof label);
        web = *label ? web_encoding_of_label(slice_of(label)) : NULL;
    }
    if (web && strcmp(web->name, "x-user-defined") == 0)
        return web_encoding_of_label(SLICE("windows-1252"));
    return web && is_utf16(web) ? web_encoding_of_label(SLICE("utf-8")) : web;
}

static const char *marked_for_browsers(Slice page) {
    if (slice_starts(page, BYTE_ORDER_MARK))
        return "utf-8";
    if (slice_starts(page, SLICE("\xFE\xFF")))
        return "utf-16be";
    return slice_starts(page, SLICE("\xFF\xFE")) ? "utf-16le" : NULL;
}

static void detect_in_html(const Document *document, Slice page, EncodingChoice *choice) {
    const char *label = marked_for_browsers(page);
    label = label ? label : unmarked_utf16(page);
    label = label ? label : document->charset;
    const WebEncoding *web = label ? web_encoding_of_label(slice_of(label)) : NULL;
    if (!web)
        web = declared_in_page(page);
    choice->is_guessed = !web;
    if (!web)
        web = web_encoding_of_label(text_is_utf8(page) ? SLICE("utf-8") : SLICE("windows-1252"));
    choice->web = web;
    set_name(choice, web->name);
}

/* The user's name for a page's encoding is taken as a label, if browsers can read that. */
static void take_as_label(EncodingChoice *choice) {
    const WebEncoding *web = web_encoding_of_label(slice_of(choice->name));
    if (web && !web->is_unreadable) {
        choice->web = web;
        set_name(choice, web->name);
    }
}

Detection detect_encoding(const Document *document, Slice head, bool whole, const char *forced,
                          EncodingChoice *choice) {
    if (!whole && head.size < sizeof "<?xml")
        return DETECTION_NEEDS_MORE;
    *choice = (EncodingChoice){.name = "UTF-8"};
    if (document->format == FORMAT_HTML && !forced) {
        detect_in_html(document, head, choice);
        return DETECTION_DONE;
    }
    xmlCharEncoding family =
        xmlDetectCharEncoding((const xmlChar *)head.data, (int)smaller(head.size, 4));
    const char *evident = evident_encoding(head, family);
    if (!forced && !evident)
        return detect_in_xml(document, head, whole, family == XML_CHAR_ENCODING_EBCDIC, choice);
    set_name(choice, forced ? with_byte_order(forced, evident) : evident);
    if (document->format == FORMAT_HTML)
        take_as_label(choice);
    return DETECTION_DONE;
}
