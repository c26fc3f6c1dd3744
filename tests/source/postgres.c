#include "postgres.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int bind_loopback(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(bound, (struct sockaddr *)&address, size), 0);
    cr_assert_eq(getsockname(bound, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return bound;
}

/* PostgreSQL refuses to run as root. NULL means that the current user will do. */
static const struct passwd *server_user(void) {
    if (geteuid() != 0)
        return NULL;
    const struct passwd *user = getpwnam("postgres");
    cr_assert_not_null(user, "there is no user postgres: install the package postgresql");
    return user;
}

static bool prepare_child(const Postgres *server, const struct passwd *user) {
    if (user && (setgroups(0, NULL) || setgid(user->pw_gid) || setuid(user->pw_uid)))
        return false;
    int log = chdir(server->folder.path) ? -1 : open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    return log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
           prctl(PR_SET_PDEATHSIG, SIGQUIT) == 0;
}

/* Starts one of PostgreSQL's programs in the server's folder. */
static pid_t spawn(const Postgres *server, const char **arguments) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/usr/lib/postgresql/*/bin/%s", arguments[0]);
    glob_t found;
    cr_assert_eq(glob(pattern, 0, NULL, &found), 0, "no %s: install the package postgresql",
                 pattern);
    arguments[0] = found.gl_pathv[found.gl_pathc - 1];
    const struct passwd *user = server_user();
    pid_t child = fork();
    if (child == 0) {
        if (prepare_child(server, user))
            execv(arguments[0], (char **)arguments);
        _exit(127);
    }
    globfree(&found);
    cr_assert_gt(child, 0);
    return child;
}

static bool succeeds(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void fail_with_log(const Postgres *server, const char *what) {
    char path[300], log[4000] = "";
    snprintf(path, sizeof path, "%s/log", server->folder.path);
    FILE *file = fopen(path, "r");
    if (file) {
        log[fread(log, 1, sizeof log - 1, file)] = '\0';
        fclose(file);
    }
    cr_assert_fail("%s\n%s", what, log);
}

static void wait_until_ready(Postgres *server, const char *port) {
    for (int tries = 0; tries < 1200; tries++) {
        if (waitpid(server->process, NULL, WNOHANG) != 0) {
            server->process = 0;
            break;
        }
        if (succeeds(spawn(server, (const char *[]){"pg_isready", "-q", "-h", "127.0.0.1", "-p",
                                                    port, "-U", "postgres", NULL})))
            return;
        usleep(50000);
    }
    fail_with_log(server, "PostgreSQL did not start");
}

void postgres_start(Postgres *server) {
    *server = (Postgres){.folder = folder_make()};
    const struct passwd *user = server_user();
    cr_assert(!user || chown(server->folder.path, user->pw_uid, user->pw_gid) == 0);
    if (!succeeds(spawn(server, (const char *[]){"initdb", "-D", "data", "-U", "postgres", "-E",
                                                 "UTF8", "--locale=C", "--no-sync", NULL})))
        fail_with_log(server, "initdb failed");
    Buffer path = {0};
    folder_write(&server->folder, "data/pg_hba.conf",
                 SLICE("host all postgres 127.0.0.1/32 trust\n"
                       "host all all 127.0.0.1/32 scram-sha-256\n"),
                 &path);
    buffer_free(&path);
    close(bind_loopback(&server->port));
    postgres_resume(server);
}

void postgres_resume(Postgres *server) {
    char port[16];
    snprintf(port, sizeof port, "%d", server->port);
    server->process = spawn(server, (const char *[]){"postgres", "-D", "data", "-F", "-h",
                                                     "127.0.0.1", "-p", port, "-k", "", NULL});
    wait_until_ready(server, port);
}

void postgres_halt(Postgres *server) {
    if (server->process > 0) {
        kill(server->process, SIGINT);
        waitpid(server->process, NULL, 0);
    }
    server->process = 0;
}

void postgres_stop(Postgres *server) {
    postgres_halt(server);
    folder_remove(&server->folder);
}
