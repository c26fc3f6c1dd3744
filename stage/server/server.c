#include "server/server.h"

#include "base/clock.h"
#include "io/fd.h"
#include "server/routes.h"

#include <signal.h>
#include <unistd.h>

/* A run that waits for a database needs no processor, and must not keep cached keys waiting. */
enum { SMALL_RUNS = 32, SMALL_RUNS_WITH_QUERIES = 256 };

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code) {
    Service *service = context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        clients_remove(&service->clients, *client);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (!(*client = clients_add(&service->clients, socket)))
        shutdown(socket, SHUT_RDWR);
}

/* Returns the request's Exchange, or NULL. */
static void *on_request_line(void *service, const char *target, struct MHD_Connection *connection) {
    (void)target;
    Client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!client)
        return NULL;
    client_enter(client, CLIENT_HEADING);
    return exchange_new(service, connection, client);
}

static bool has_body(const Exchange *exchange) {
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length && strcmp(length, "0") != 0) ||
           exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static enum MHD_Result on_headers(Exchange *exchange, const char *method, const char *path) {
    exchange->is_begun = true;
    client_enter(exchange->client, CLIENT_TRANSFERS);
    if (routes_admit(exchange, method, path) || !has_body(exchange))
        return MHD_YES;
    exchange->is_cut_off = true;
    return exchange_send(exchange);
}

/* libmicrohttpd cannot answer in the middle of a body, so the rest of a refused one is discarded.
 */
static void on_body(Exchange *exchange, Slice bytes) {
    if (exchange->status)
        return;
    size_t size = spool_size(&exchange->body) + bytes.size;
    if (exchange_check_body_size(exchange, size) &&
        exchange_hold(exchange, &exchange->body, bytes)) {
        client_note_progress(exchange->client, size);
    } else {
        exchange_release(exchange, &exchange->body);
        client_enter(exchange->client, CLIENT_REFUSED);
    }
}

/* Called after the headers, for each piece of the body, and at the end of the request. */
static enum MHD_Result on_request(void *service, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body, size_t *body_size, void **context) {
    (void)service, (void)connection, (void)version;
    Exchange *exchange = *context;
    if (!exchange)
        return MHD_NO;
    if (!exchange->is_begun)
        return on_headers(exchange, method, path);
    if (*body_size) {
        on_body(exchange, (Slice){body, *body_size});
        *body_size = 0;
        return MHD_YES;
    }
    client_enter(exchange->client, CLIENT_WAITS);
    if (!exchange->status)
        routes_handle(exchange);
    exchange_release(exchange, &exchange->body);
    return exchange_send(exchange);
}

/* Closing a socket that has unread bytes resets the connection, and a client that is still sending
 * its body would then never see the answer. */
static void discard_until_closed(Client *client) {
    client_enter(client, CLIENT_REFUSED);
    shutdown(client->socket, SHUT_WR);
    char piece[1 << 14];
    while (clock_seconds() < client->deadline && fd_read(client->socket, piece, sizeof piece) > 0)
        continue;
}

static void on_request_end(void *service, struct MHD_Connection *connection, void **context,
                           enum MHD_RequestTerminationCode code) {
    (void)service, (void)connection;
    Exchange *exchange = *context;
    if (!exchange)
        return;
    if (exchange->is_cut_off && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        discard_until_closed(exchange->client);
    client_enter(exchange->client, CLIENT_IDLE);
    exchange_free(exchange);
    *context = NULL;
}

static bool start_daemon(Server *server, Error *error) {
    Service *service = &server->service;
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
        NULL, NULL, on_request, service,
        MHD_OPTION_LISTEN_SOCKET, server->listener->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)clients_most_open(&service->clients),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, service,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, service,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, service,
        MHD_OPTION_END);
    // clang-format on
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return server->daemon || FAIL_CONFIG(error, NOWHERE, "cannot start the HTTP server");
}

static void free_service(Service *service) {
    run_pool_free(&service->small_runs);
    run_pool_free(&service->large_runs);
    run_pool_free(&service->key_runs);
    rejects_log_close(&service->rejects);
}

bool server_start(Server *server, Stage *stage, ServerSettings *settings, Error *error) {
    *server = (Server){.service = {.stage = stage, .settings = settings},
                       .listener = &settings->listener};
    Service *service = &server->service;
    FOR_EACH (spec, stage->config.lookups)
        service->has_queries |= spec->source.sql.parameters > 0;
    clients_init(&service->clients);
    run_pool_init(&service->small_runs, stage,
                  service->has_queries ? SMALL_RUNS_WITH_QUERIES : SMALL_RUNS);
    run_pool_init(&service->large_runs, stage, stage->threads);
    run_pool_init(&service->key_runs, stage, service->clients.most);
    if (rejects_log_open(&service->rejects, settings->rejects, error) &&
        listener_open(server->listener, error) && start_daemon(server, error))
        return true;
    listener_close(server->listener);
    free_service(service);
    return false;
}

/* Takes the connections that wait in the system's queue, which closing the listener would reset.
 * Returns how many there were. */
static size_t stop_listening(Server *server) {
    MHD_quiesce_daemon(server->daemon);
    for (size_t count = 0;; count++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int socket =
            accept4(server->listener->socket, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
        if (socket < 0 ||
            MHD_add_connection(server->daemon, socket, (struct sockaddr *)&peer, size) == MHD_NO) {
            listener_close(server->listener);
            return count;
        }
    }
}

/* libmicrohttpd takes an added connection up on its own thread, a little later. */
static void finish_requests(Server *server) {
    const struct timespec pause = timespec_of(0.05);
    const double take_up_seconds = 5;
    Clients *clients = &server->service.clients;
    server->service.is_stopping = true;
    size_t expected = clients->total;
    expected += stop_listening(server);
    double deadline = clock_seconds() + take_up_seconds;
    do {
        nanosleep(&pause, NULL);
        clients_shut_late(clients, true);
    } while ((clients->total < expected && clock_seconds() < deadline) || clients_count(clients));
}

void server_run(Server *server, sem_t *stop) {
    const double watch_seconds = 0.5;
    struct timespec next;
    do {
        clients_shut_late(&server->service.clients, false);
        next = timespec_of(clock_seconds() + watch_seconds);
    } while (sem_clockwait(stop, CLOCK_MONOTONIC, &next) != 0);
    finish_requests(server);
    MHD_stop_daemon(server->daemon);
    free_service(&server->service);
}
