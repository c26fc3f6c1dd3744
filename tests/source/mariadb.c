#include "server.h"

#include <signal.h>
#include <stdio.h>

/* Nothing is read from the system's configuration, and every file is in the server's folder. */
#define OWN_FILES(paths)                                                                           \
    "--no-defaults", (paths).data, (paths).temporary, (paths).socket, "--skip-name-resolve",       \
        "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=8M"

/* Absolute, as MariaDB takes any other to start from where it is installed. */
typedef struct {
    char data[300], temporary[300], socket[300];
} Paths;

static Paths paths_of(const Server *server) {
    Paths paths;
    snprintf(paths.data, sizeof paths.data, "--datadir=%s/data", server->folder.path);
    snprintf(paths.temporary, sizeof paths.temporary, "--tmpdir=%s", server->folder.path);
    snprintf(paths.socket, sizeof paths.socket, "--socket=%s/socket", server->folder.path);
    return paths;
}

static void create(const Server *server) {
    Paths paths = paths_of(server);
    server_run(server,
               (const char *[]){"/usr/bin/mariadb-install-db", OWN_FILES(paths), "--skip-test-db",
                                "--auth-root-authentication-method=normal", NULL});
}

static pid_t launch(const Server *server, const char *port) {
    Paths paths = paths_of(server);
    return server_spawn(server, (const char *[]){"/usr/sbin/mariadbd", OWN_FILES(paths),
                                                 "--bind-address=127.0.0.1", "--port", port, NULL});
}

static pid_t ping(const Server *server, const char *port) {
    return server_spawn(server, (const char *[]){"/usr/bin/mariadb-admin", "--no-defaults",
                                                 "--protocol=tcp", "-h", "127.0.0.1", "-P", port,
                                                 "-u", "root", "ping", NULL});
}

const ServerKind mariadb_kind = {"mariadb-server", "mysql", SIGTERM, SIGKILL, create, launch, ping};
