/* Decides from a request's first line and headers whether it is allowed, and which handler it is
 * for. */
#pragma once

#include "server/exchange.h"

/* Called before the body is read. False if the request is refused, and so has its answer. */
bool routes_admit(Exchange *exchange, const char *method, const char *path);

/* Calls the handler of a request that was admitted. */
void routes_handle(Exchange *exchange);

/* Passes a warning from the library to the request that this thread is handling, if any. */
void routes_note_warning(const Error *warning);
