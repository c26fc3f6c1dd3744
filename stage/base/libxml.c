#include "base/libxml.h"

#include "base/malformed.h"

#include <libxml/globals.h>
#include <pthread.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError RaisedError;
#else
typedef xmlError RaisedError;
#endif

void libxml_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
}

/* Namespace and validity errors leave a document well-formed, and are not fatal. */
static bool matters(RaisedError *raised) {
    return raised->level == XML_ERR_FATAL || raised->code == XML_ERR_NO_MEMORY ||
           raised->domain == XML_FROM_XPATH;
}

static void catch_error(void *context, RaisedError *raised) {
    XmlErrorCapture *capture = context;
    if (capture->has_error || !matters(raised))
        return;
    capture->has_error = true;
    capture->code = raised->code == XML_XPATH_MEMORY_ERROR ? XML_ERR_NO_MEMORY : raised->code;
    capture->offset = capture->parser ? libxml_offset(capture->parser) : 0;
    capture->line = raised->line > 0 ? (size_t)raised->line : 0;
    capture->column = raised->int2 > 0 ? (size_t)raised->int2 : 0;
    capture->bad_encoding = malformed_is_encoding(raised);
    capture->is_forgivable = malformed_is_forgivable(raised, capture->parser);
    malformed_describe(raised, capture->parser, capture->message, sizeof capture->message);
}

/* A few faults are only ever printed. Each also makes its call fail. */
static void print_nothing(void *context, const char *format, ...) {
    (void)context, (void)format;
}

void error_capture_begin(XmlErrorCapture *capture) {
    capture->has_error = false;
    capture->parser = NULL;
    capture->host_handler = xmlStructuredError;
    capture->host_context = xmlStructuredErrorContext;
    capture->host_printer = xmlGenericError;
    capture->host_printer_context = xmlGenericErrorContext;
    xmlSetStructuredErrorFunc(capture, catch_error);
    xmlSetGenericErrorFunc(NULL, print_nothing);
}

void error_capture_end(XmlErrorCapture *capture) {
    xmlSetStructuredErrorFunc(capture->host_context, capture->host_handler);
    xmlSetGenericErrorFunc(capture->host_printer_context, capture->host_printer);
}

bool error_capture_report(const XmlErrorCapture *capture, xmlenrich_code code, const char *file,
                          Error *error) {
    if (!capture->has_error || capture->code == XML_ERR_NO_MEMORY)
        return FAIL_MEMORY(error);
    return FAIL(error, code, (Place){file, capture->line, capture->column}, "%s%s",
                capture->message, capture->bad_encoding ? "; " DECLARE_THE_ENCODING : "");
}

void libxml_configure(xmlParserCtxt *parser, int options) {
#if LIBXML_VERSION >= 21300
    xmlCtxtSetOptions(parser, options | XML_PARSE_NONET | XML_PARSE_NO_XXE);
#else
    /* xmlCtxtUseOptions keeps bits that came from defaults, such as "load external entities". */
    parser->options = 0;
    xmlCtxtUseOptions(parser, options | XML_PARSE_NONET);
#endif
}
