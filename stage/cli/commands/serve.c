/* `xmlenrich serve`: answers HTTP requests until SIGTERM or SIGINT, and reloads at SIGHUP. */
#include "cli/commands/commands.h"
#include "cli/flag_names.h"
#include "cli/messages.h"
#include "cli/reloader.h"
#include "server/routes.h"
#include "server/server.h"

#include <signal.h>
#include <unistd.h>

/* These are read before the tables load, and only once, since the token's file may be a pipe. */
static ServerSettings settings;
static double reload_seconds;

static sem_t stop;

const char *serve_body_limit(const GivenOption *given) {
    bool is_body =
        given->id == OPTION_LIMIT && slice_starts(slice_of(given->value), SLICE("body="));
    return is_body ? given->value + strlen("body=") : NULL;
}

void serve_warn(void *arguments, const xmlenrich_error *warning) {
    routes_note_warning(warning);
    if (!((const Arguments *)arguments)->value[OPTION_QUIET])
        log_warning(NULL, warning);
}

static void log_failure(void *context, const Error *error) {
    (void)context;
    log_error(error);
}

static bool read_settings(const Arguments *arguments, Error *error) {
    const char *const *value = arguments->value;
    settings = (ServerSettings){
        .rejects = value[OPTION_REJECTS], .body_limit = 64 << 20, .log = {log_failure, NULL}};
    FOR_EACH (given, arguments->given) {
        const char *limit = serve_body_limit(given);
        if (limit && !limits_parse("body", limit, &settings.body_limit, error))
            return false;
    }
    return listener_init(&settings.listener,
                         value[OPTION_LISTEN] ? value[OPTION_LISTEN] : "127.0.0.1:8470", error) &&
           access_init(&settings.access, &settings.listener, value[OPTION_TOKEN_FILE], error);
}

bool serve_accepts(const Arguments *arguments) {
    if (arguments->operand_count)
        return FAIL_USAGE("serve takes its documents over HTTP, not as INPUT");
    Error error;
    if (read_settings(arguments, &error))
        return reloader_read_seconds(arguments->value[OPTION_RELOAD], &reload_seconds);
    log_error(&error);
    return false;
}

void serve_prepare(const Arguments *arguments) {
    (void)arguments;
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangup, NULL);
    signal(SIGPIPE, SIG_IGN);
}

/* A second signal does not wait for the requests that are under way. */
static void on_stop_signal(int number) {
    static volatile sig_atomic_t is_stopping;
    if (is_stopping)
        _exit(128 + number);
    is_stopping = true;
    sem_post(&stop);
}

static void stop_at_signals(void) {
    sem_init(&stop, 0, 0);
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

/* Tells systemd, if that has started the program, that the tables are loaded. See sd_notify(3). */
static void notify_ready(void) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || strlen(path) >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, strlen(path) + 1);
    if (*path == '@')
        address.sun_path[0] = '\0';
    int notifier = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (notifier < 0)
        return;
    sendto(notifier, "READY=1", strlen("READY=1"), 0, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(notifier);
}

static Status serve(xmlenrich_stage *stage) {
    Server server;
    Error error;
    stop_at_signals();
    if (!server_start(&server, stage, &settings, &error)) {
        log_error(&error);
        return STATUS_REFUSED;
    }
    char url[2 * NI_MAXHOST];
    listener_format_url(&settings.listener, url, sizeof url);
    puts(url);
    fflush(stdout);
    notify_ready();
    server_run(&server, &stop);
    return STATUS_DONE;
}

Status serve_run(const Arguments *arguments, xmlenrich_stage *stage) {
    (void)arguments;
    flag_names_use_for_service();
    Reloader reloader;
    if (!reloader_start(&reloader, stage, reload_seconds))
        return STATUS_FAILED;
    Status status = serve(stage);
    reloader_stop(&reloader);
    return status;
}
