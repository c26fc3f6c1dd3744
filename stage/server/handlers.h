/* What the service does for each path. A handler is called once the request has been allowed and
 * its body read, and decides the exchange's answer. */
#pragma once

#include "server/exchange.h"

void handle_enrich(Exchange *exchange);
void handle_lookup(Exchange *exchange);
void handle_health(Exchange *exchange);
void handle_metrics(Exchange *exchange);
void handle_reload(Exchange *exchange);

/* These two serve the built-in page: the lookups' figures, and a document with its edits marked. */
void handle_lookups(Exchange *exchange);
void handle_preview(Exchange *exchange);
