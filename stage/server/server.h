/* The HTTP service. libmicrohttpd gives each connection a thread, so a large document or a slow
 * database holds up only its own client. Like a batch, the server never prints or exits. */
#pragma once

#include "server/service.h"

#include <semaphore.h>

typedef struct {
    Service service;
    Listener *listener;
    struct MHD_Daemon *daemon;
} Server;

/* Opens the rejects file and the listener, and starts to answer, on threads that take no signals.
 * Neither `server` nor `settings` may move. If this succeeds, call server_run. */
bool server_start(Server *server, Stage *stage, ServerSettings *settings, Error *error);

/* Watches the clients' deadlines until `stop` is posted. Then takes no more connections, finishes
 * the requests that are under way, and frees the server. */
void server_run(Server *server, sem_t *stop);
