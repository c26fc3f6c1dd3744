#include "server.h"

#include <signal.h>

#define PROGRAM(name) ("/usr/lib/postgresql/*/bin/" name)

static void create(const Server *server) {
    server_run(server, (const char *[]){PROGRAM("initdb"), "-D", "data", "-U", "postgres", "-E",
                                        "UTF8", "--locale=C", "--no-sync", NULL});
    Buffer path = {0};
    folder_write(&server->folder, "data/pg_hba.conf",
                 SLICE("host all postgres 127.0.0.1/32 trust\n"
                       "host all all 127.0.0.1/32 scram-sha-256\n"),
                 &path);
    buffer_free(&path);
}

static pid_t launch(const Server *server, const char *port) {
    return server_spawn(server, (const char *[]){PROGRAM("postgres"), "-D", "data", "-F", "-h",
                                                 "127.0.0.1", "-p", port, "-k", "", NULL});
}

static pid_t ping(const Server *server, const char *port) {
    return server_spawn(server, (const char *[]){PROGRAM("pg_isready"), "-q", "-h", "127.0.0.1",
                                                 "-p", port, "-U", "postgres", NULL});
}

const ServerKind postgres_kind = {"postgresql", "postgres", SIGINT, SIGQUIT, create, launch, ping};
