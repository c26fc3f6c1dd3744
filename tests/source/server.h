/* A database server of the test's own, on loopback, with its files in a temporary folder. */
#pragma once

#include "collect.h"

#include <sys/types.h>

typedef struct Server Server;

/* What differs from one database to another. */
typedef struct {
    const char *package; /* Debian's */
    const char *user;    /* who runs it when the tests are run by root */
    int halt_signal;     /* ends it without waiting for clients */
    int orphan_signal;   /* ends it, and any children, at once */
    void (*create)(const Server *server);
    pid_t (*launch)(const Server *server, const char *port);
    pid_t (*ping)(const Server *server, const char *port);
} ServerKind;

struct Server {
    const ServerKind *kind;
    Folder folder;
    pid_t process;
    int port;
};

/* The user "postgres" needs no password, and any other does. */
extern const ServerKind postgres_kind;

/* The user "root" needs no password. */
extern const ServerKind mariadb_kind;

/* Stop the server even if this fails the test. It also ends when the calling thread does, so a
 * crash leaves none running. */
void server_start(Server *server, const ServerKind *kind);
void server_stop(Server *server);

/* Stops it but keeps its data; and starts it again on the same port. */
void server_halt(Server *server);
void server_resume(Server *server);

/* As a crash of its machine would: SIGKILL for it and its children. It can be resumed. */
void server_kill(Server *server);

/* Starts a program in the server's folder, as its user. The first argument is a pattern of paths.
 */
pid_t server_spawn(const Server *server, const char **arguments);

/* Runs a program in that way until it ends. The test fails if the program does. */
void server_run(const Server *server, const char **arguments);

/* A socket that is bound to a free port on 127.0.0.1. */
int bind_loopback(int *port);
