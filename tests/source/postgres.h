/* A PostgreSQL server of the test's own, on loopback, with its files in a temporary folder. */
#pragma once

#include "collect.h"

#include <sys/types.h>

typedef struct {
    Folder folder;
    pid_t process;
    int port;
} Postgres;

/* The user "postgres" needs no password, and any other does. Stop the server even if this fails
 * the test. It also ends when the calling thread does, so a crash leaves none running. */
void postgres_start(Postgres *server);
void postgres_stop(Postgres *server);

/* Stops it but keeps its data; and starts it again on the same port. */
void postgres_halt(Postgres *server);
void postgres_resume(Postgres *server);

/* A socket that is bound to a free port on 127.0.0.1. */
int bind_loopback(int *port);
