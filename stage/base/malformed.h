/* Rewords libxml2's errors about malformed XML in terms of the input. */
#pragma once

#include <libxml/parser.h>
#include <stdbool.h>

#define CONTENT_AFTER_ROOT "there is extra content after the root element"

/* Advice for a file whose encoding no option can set. */
#define DECLARE_THE_ENCODING                                                                       \
    "the file must declare its real encoding, as in <?xml version=\"1.0\" "                        \
    "encoding=\"windows-1252\"?>"

/* Whether the fault is bytes that are not in the encoding that they were read in. */
bool malformed_is_encoding(const xmlError *raised);

/* Whether the fault is a reference or a character that lenient reading passes over. `parser` is
 * the document's own, or NULL. */
bool malformed_is_forgivable(const xmlError *raised, const xmlParserCtxt *parser);

/* Writes one line to `out`. `parser` is the document's own, or NULL for the one that raised the
 * error. An error that is not about XML's syntax, such as XPath's, keeps libxml2's words. */
void malformed_describe(const xmlError *raised, const xmlParserCtxt *parser, char *out,
                        size_t size);
