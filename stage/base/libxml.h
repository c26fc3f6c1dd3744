/* Calling libxml2 without letting it print, fetch, or disturb the host's use of it. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

#include <libxml/parser.h>

/* From error_capture_begin to error_capture_end, this thread's libxml2 errors are caught here and
 * do not reach the host's handler. */
typedef struct {
    bool has_error; /* discard libxml2's result; the next fields describe the first error */
    int code;
    size_t line, column;
    char message[400];
    bool bad_encoding;           /* the bytes are not in the encoding that they were read in */
    bool is_forgivable;          /* see malformed_is_forgivable */
    const xmlParserCtxt *parser; /* the caller may set this, to have its offset noted in `offset` */
    size_t offset;

    xmlStructuredErrorFunc host_handler;
    void *host_context;
    xmlGenericErrorFunc host_printer;
    void *host_printer_context;
} XmlErrorCapture;

/* Prepares libxml2 for use from any thread. */
void libxml_start(void);

void error_capture_begin(XmlErrorCapture *capture);
void error_capture_end(XmlErrorCapture *capture);

/* Fills `error` with the captured error as `code`, or else with "out of memory". Returns false. */
bool error_capture_report(const XmlErrorCapture *capture, xmlenrich_code code, const char *file,
                          Error *error);

/* Gives a parser exactly these options, whatever process-wide defaults the host has set. */
void libxml_configure(xmlParserCtxt *parser, int options);

/* How many bytes of the document itself, not of an entity, the parser has passed. */
static inline size_t libxml_offset(const xmlParserCtxt *parser) {
    const xmlParserInput *input = parser->inputTab[0];
    return input->consumed + (size_t)(input->cur - input->base);
}

static inline size_t libxml_namespaces_in_scope(const xmlParserCtxt *parser) {
    return (size_t)parser->nsNr / (LIBXML_VERSION < 21200 ? 2 : 1);
}

/* NULL gives an empty slice. */
static inline Slice slice_of_xml(const xmlChar *text) {
    return slice_of(text ? (const char *)text : "");
}
