/* Finds the socket that a login opens, since ODBC does not tell which is a connection's. */
#pragma once

#include "base/vector.h"

#include <netinet/in.h>
#include <sys/types.h>

/* The sockets that the process has open. */
typedef struct {
    VECTOR(ino_t) inodes;    /* in order */
    VECTOR(in_port_t) ports; /* on which some of them listen */
    bool complete;
} Sockets;

Sockets sockets_list(void);
void sockets_free(Sockets *sockets);

/* A new descriptor for the one socket that was opened since `before` was listed, not counting those
 * that the process has accepted. -1 if there is none, or if another thread has opened some too. */
int sockets_duplicate_new(const Sockets *before);
