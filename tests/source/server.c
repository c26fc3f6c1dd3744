#include "server.h"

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

/* Servers refuse to run as root. NULL means that the current user will do. */
static const struct passwd *server_user(const ServerKind *kind) {
    if (geteuid() != 0)
        return NULL;
    const struct passwd *user = getpwnam(kind->user);
    cr_assert_not_null(user, "there is no user %s: install the package %s", kind->user,
                       kind->package);
    return user;
}

static bool prepare_child(const Server *server, const struct passwd *user) {
    if (user && (setgroups(0, NULL) || setgid(user->pw_gid) || setuid(user->pw_uid)))
        return false;
    int log = chdir(server->folder.path) ? -1 : open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    return log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
           prctl(PR_SET_PDEATHSIG, server->kind->orphan_signal) == 0;
}

pid_t server_spawn(const Server *server, const char **arguments) {
    glob_t found;
    cr_assert_eq(glob(arguments[0], 0, NULL, &found), 0, "no %s: install the package %s",
                 arguments[0], server->kind->package);
    const struct passwd *user = server_user(server->kind);
    pid_t child = fork();
    if (child == 0) {
        arguments[0] = found.gl_pathv[found.gl_pathc - 1];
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

static void fail_with_log(const Server *server, const char *what) {
    char path[300], log[4000] = "";
    snprintf(path, sizeof path, "%s/log", server->folder.path);
    FILE *file = fopen(path, "r");
    if (file) {
        log[fread(log, 1, sizeof log - 1, file)] = '\0';
        fclose(file);
    }
    cr_assert_fail("%s\n%s", what, log);
}

void server_run(const Server *server, const char **arguments) {
    if (!succeeds(server_spawn(server, arguments)))
        fail_with_log(server, arguments[0]);
}

static void wait_until_ready(Server *server, const char *port) {
    for (int tries = 0; tries < 1200; tries++) {
        if (waitpid(server->process, NULL, WNOHANG) != 0) {
            server->process = 0;
            break;
        }
        if (succeeds(server->kind->ping(server, port)))
            return;
        usleep(50000);
    }
    fail_with_log(server, "the server did not start");
}

void server_start(Server *server, const ServerKind *kind) {
    *server = (Server){.kind = kind, .folder = folder_make()};
    const struct passwd *user = server_user(kind);
    cr_assert(!user || chown(server->folder.path, user->pw_uid, user->pw_gid) == 0);
    kind->create(server);
    close(bind_loopback(&server->port));
    server_resume(server);
}

void server_resume(Server *server) {
    char port[16];
    snprintf(port, sizeof port, "%d", server->port);
    server->process = server->kind->launch(server, port);
    wait_until_ready(server, port);
}

void server_halt(Server *server) {
    if (server->process > 0) {
        kill(server->process, server->kind->halt_signal);
        waitpid(server->process, NULL, 0);
    }
    server->process = 0;
}

/* PostgreSQL gives each client a process that leads a group of its own, and that would go on
 * sending rows without its parent. */
void server_kill(Server *server) {
    pid_t parent = server->process;
    cr_assert_gt(parent, 0);
    /* Stopped, it starts and reaps no children, so their numbers stay theirs. */
    cr_assert(kill(parent, SIGSTOP) == 0 && waitpid(parent, NULL, WUNTRACED) == parent);
    char path[64], children[1000] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", parent, parent);
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot open %s", path);
    children[fread(children, 1, sizeof children - 1, file)] = '\0';
    fclose(file);
    /* Orphans come to this process, which can then wait until their sockets are closed. */
    cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t child;
    for (char *at = children; (child = (pid_t)strtol(at, &at, 10)) > 0;)
        kill(child, SIGKILL);
    kill(parent, SIGKILL);
    waitpid(parent, NULL, 0);
    for (char *at = children; (child = (pid_t)strtol(at, &at, 10)) > 0;)
        waitpid(child, NULL, 0);
    server->process = 0;
}

void server_stop(Server *server) {
    server_halt(server);
    folder_remove(&server->folder);
}
