#include "crash.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    SourceSpec spec;
    Collected got;
} Loader;

static void *run_loader(void *context) {
    Loader *loader = context;
    collect(&loader->got, &loader->spec);
    return NULL;
}

static bool wait_for_row(const char *connection_string, const char *query) {
    SourceSpec spec = sql_source(connection_string, query);
    bool found = false;
    for (int tries = 0; !found && tries < 3000; tries++) {
        usleep(10000);
        Collected got = {0};
        collect(&got, &spec);
        found = got.rows > 1;
        collected_free(&got);
    }
    return found;
}

/* The program ignores SIGPIPE, but a host of the library need not. */
static void kill_server(void *server) {
    signal(SIGPIPE, SIG_DFL);
    server_kill(server);
}

void expect_failure_when_killed(Server *server, const char *connection_string, const char *query,
                                const char *is_asleep) {
    Loader loader = {.spec = sql_source(connection_string, query)};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_loader, &loader), 0);
    bool asleep = wait_for_row(connection_string, is_asleep);
    kill_server(server);
    pthread_join(thread, NULL);
    cr_expect(asleep, "%s: the query never slept: %s", connection_string, loader.got.error.message);
    expect_failure(&loader.got, "the query failed", connection_string);
    server_resume(server);
}

void expect_all_or_failure_when_killed(Server *server, const char *connection_string,
                                       const char *query, size_t rows) {
    SourceSpec spec = sql_source(connection_string, query);
    Collected got = {.after_header = kill_server, .context = server};
    collect(&got, &spec);
    cr_assert_eq(server->process, 0, "%s: %s", connection_string, got.error.message);
    cr_expect(got.loaded ? got.rows == 1 + rows : got.error.code == XMLENRICH_ERROR_TABLE,
              "%s: %zu rows passed for all", connection_string, got.rows - 1);
    collected_free(&got);
    server_resume(server);
}
