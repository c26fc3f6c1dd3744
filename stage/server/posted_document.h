/* The document in a request's body, and what the headers and the query tell of it. */
#pragma once

#include "server/exchange.h"

/* The query's parameters that describe a document, as exchange_check_parameters takes them. */
#define DOCUMENT_PARAMETERS "url path format encoding "

/* Refuses a form, and replaces a compressed body with its contents. */
bool posted_document_unpack(Exchange *exchange);

/* Starts a document in `run`, with the facts from the query. `content_type` may be NULL. A failure
 * shows in posted_document_enrich. */
void posted_document_begin(const Exchange *exchange, Run *run, const char *content_type);

/* Gives the body to `run`, and finishes the document. */
bool posted_document_enrich(Exchange *exchange, Run *run);
