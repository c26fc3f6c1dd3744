/* The address that the service listens on, and its socket. */
#pragma once

#include "base/error.h"

#include <netdb.h>
#include <sys/un.h>

typedef struct {
    const char *text; /* as it was given */
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    } address;
    socklen_t size;
    char host[NI_MAXHOST]; /* as it was given, without brackets; empty for a Unix socket */
    int socket;            /* -1 unless it is open */
} Listener;

/* Reads HOST:PORT or unix:PATH, and opens nothing. `text` must outlast the listener. */
bool listener_init(Listener *listener, const char *text, Error *error);

/* Whether only programs on this machine can connect. */
bool listener_is_local(const Listener *listener);

/* Whether `host`, a name or an address without brackets, can only mean this machine. */
bool host_is_loopback(const char *host);

/* Starts to listen, in place of a Unix socket that no program listens on any more. */
bool listener_open(Listener *listener, Error *error);

/* Also removes a Unix socket. Does nothing to a listener that is not open. */
void listener_close(Listener *listener);

/* The URL of an open listener, with the port that it got; or unix:PATH. */
void listener_format_url(const Listener *listener, char *url, size_t size);
