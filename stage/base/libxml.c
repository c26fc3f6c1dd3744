#include "base/libxml.h"

#include "base/malformed.h"

#include <libxml/globals.h>
#include <pthread.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError Raised;
#else
typedef xmlError Raised;
#endif

void libxml_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
}

/* Namespace and validity errors leave a document well-formed, and are not fatal. */
static bool matters(Raised *raised) {
    return raised->level == XML_ERR_FATAL || raised->code == XML_ERR_NO_MEMORY ||
           raised->domain == XML_FROM_XPATH;
}

static void catch_error(void *context, Raised *raised) {
    Trap *trap = context;
    if (trap->sprung || !matters(raised))
        return;
    trap->sprung = true;
    trap->code = raised->code == XML_XPATH_MEMORY_ERROR ? XML_ERR_NO_MEMORY : raised->code;
    trap->offset = trap->parser ? libxml_offset(trap->parser) : 0;
    trap->line = raised->line > 0 ? (size_t)raised->line : 0;
    trap->column = raised->int2 > 0 ? (size_t)raised->int2 : 0;
    trap->bad_encoding = malformed_is_encoding(raised);
    malformed_describe(raised, trap->parser, trap->message, sizeof trap->message);
}

/* A few faults are only ever printed. Each also makes its call fail. */
static void print_nothing(void *context, const char *format, ...) {
    (void)context, (void)format;
}

void trap_set(Trap *trap) {
    trap->sprung = false;
    trap->parser = NULL;
    trap->host_handler = xmlStructuredError;
    trap->host_context = xmlStructuredErrorContext;
    trap->host_printer = xmlGenericError;
    trap->host_printer_context = xmlGenericErrorContext;
    xmlSetStructuredErrorFunc(trap, catch_error);
    xmlSetGenericErrorFunc(NULL, print_nothing);
}

void trap_release(Trap *trap) {
    xmlSetStructuredErrorFunc(trap->host_context, trap->host_handler);
    xmlSetGenericErrorFunc(trap->host_printer_context, trap->host_printer);
}

bool trap_report(const Trap *trap, xmlenrich_code code, const char *file, Error *error) {
    if (!trap->sprung || trap->code == XML_ERR_NO_MEMORY)
        return FAIL_MEMORY(error);
    return FAIL(error, code, (Place){file, trap->line, trap->column}, "%s%s", trap->message,
                trap->bad_encoding ? "; " DECLARE_THE_ENCODING : "");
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
