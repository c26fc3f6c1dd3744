#include "document/encoding/detect.h"

#include "base/convert.h"
#include "base/text.h"

#include <libxml/parser.h>
#include <stdio.h>

enum { MAX_DECLARATION_SIZE = 4096 };

bool encoding_is_utf8(const char *name) {
    return strcmp(name, "UTF-8") == 0 || ucnv_compareNames(name, "UTF-8") == 0;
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
    return NULL;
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

static bool check_declared(const char *name, Slice head, Error *error) {
    if (encoding_is_utf8(name))
        return true;
    /* ICU would take what follows a comma for options, and a slash for a path. */
    if (strpbrk(name, ",/") || !encoding_is_known(name))
        return FAIL_DOCUMENT(error, NOWHERE, "unknown encoding '%s'", name);
    Buffer text = {0};
    read_as(name, slice_head(head, sizeof "<?xml"), &text);
    bool failed = text.failed, readable = has_declaration(buffer_slice(&text));
    buffer_free(&text);
    if (failed)
        return FAIL_MEMORY(error);
    return readable ||
           FAIL_DOCUMENT(error, NOWHERE, "the document is not in %s, as it declares", name);
}

Detection detect_encoding(Slice head, bool whole, const char *forced, char *name, size_t size,
                          Error *error) {
    if (head.size < sizeof "<?xml" && !whole)
        return DETECTION_NEEDS_MORE;
    head = slice_head(head, MAX_DECLARATION_SIZE);
    xmlCharEncoding family = xmlDetectCharEncoding((const xmlChar *)head.data, (int)head.size);
    const char *evident = evident_encoding(head, family);
    const char *known = forced ? with_byte_order(forced, evident) : evident;
    *stpncpy(name, known ? known : "UTF-8", size - 1) = '\0';
    if (known)
        return DETECTION_DONE;
    Buffer text = {0};
    if (family == XML_CHAR_ENCODING_EBCDIC)
        read_as("IBM037", head, &text);
    Detection detection = read_declaration(text.size ? buffer_slice(&text) : head,
                                           whole || head.size == MAX_DECLARATION_SIZE, name, size);
    buffer_free(&text);
    return detection != DETECTION_DONE || check_declared(name, head, error) ? detection
                                                                            : DETECTION_FAILED;
}
