#include "server/clients.h"

#include "base/clock.h"
#include "base/slice.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <utlist.h>

enum {
    MAX_CLIENTS = 1000,
    FILES_FOR_EACH = 3, /* the socket, and temporary files for a body and an answer */
    OTHER_FILES = 256,
    MAX_CLOSING = 8,
    PHASE_SECONDS = 10,
    IDLE_SECONDS = 75, /* longer than load balancers keep a connection, so that they close it */
    SILENCE_SECONDS = 30,
    LEAST_BYTES_A_SECOND = 32 << 10
};

/* As the service stops, a request that was on its way still has this long to show itself. */
static const double last_call_seconds = 1;

void clients_init(Clients *clients) {
    const rlim_t wanted = MAX_CLIENTS * FILES_FOR_EACH + OTHER_FILES;
    struct rlimit files = {wanted, wanted};
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < wanted) {
        files.rlim_cur = smaller(wanted, files.rlim_max);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    size_t usable = smaller(files.rlim_cur, wanted);
    *clients = (Clients){.mutex = PTHREAD_MUTEX_INITIALIZER,
                         .most = (usable - smaller(OTHER_FILES, usable / 2)) / FILES_FOR_EACH};
}

static void shut(Clients *clients, Client *client) {
    shutdown(client->socket, SHUT_RDWR);
    client->is_shut = true;
    clients->shut_count++;
}

size_t clients_most_open(const Clients *clients) {
    return clients->most * FILES_FOR_EACH;
}

/* The newest client is chosen only if all others wait for the service. */
static void make_room(Clients *clients) {
    Client *quietest = NULL;
    for (Client *client = clients->list; client; client = client->next)
        if (!client->is_shut && client->phase != CLIENT_WAITS &&
            (!quietest || client->last_active < quietest->last_active))
            quietest = client;
    if (quietest)
        shut(clients, quietest);
}

Client *clients_add(Clients *clients, int socket) {
    Client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->socket = socket;
    client_enter(client, CLIENT_NEW);
    pthread_mutex_lock(&clients->mutex);
    DL_PREPEND(clients->list, client);
    clients->total++;
    if (++clients->count - clients->shut_count > clients->most)
        make_room(clients);
    bool must_slow_down = clients->count > clients->most + MAX_CLOSING;
    pthread_mutex_unlock(&clients->mutex);
    /* Further connections wait in the system's queue, while those that were shut down end. */
    if (must_slow_down)
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return client;
}

void clients_remove(Clients *clients, Client *client) {
    if (!client)
        return;
    pthread_mutex_lock(&clients->mutex);
    DL_DELETE(clients->list, client);
    clients->count--;
    clients->shut_count -= client->is_shut;
    pthread_mutex_unlock(&clients->mutex);
    free(client);
}

size_t clients_count(Clients *clients) {
    pthread_mutex_lock(&clients->mutex);
    size_t count = clients->count;
    pthread_mutex_unlock(&clients->mutex);
    return count;
}

static bool has_unread_bytes(const Client *client) {
    return recv(client->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
}

void clients_shut_late(Clients *clients, bool is_stopping) {
    double now = clock_seconds();
    pthread_mutex_lock(&clients->mutex);
    for (Client *client = clients->list; client; client = client->next) {
        ClientPhase phase = client->phase;
        bool is_unwanted = is_stopping && (phase == CLIENT_NEW || phase == CLIENT_IDLE) &&
                           now > client->last_active + last_call_seconds &&
                           !has_unread_bytes(client);
        if (!client->is_shut && (is_unwanted || now > client->deadline))
            shut(clients, client);
    }
    pthread_mutex_unlock(&clients->mutex);
}

void client_enter(Client *client, ClientPhase phase) {
    double now = clock_seconds(), seconds = phase == CLIENT_IDLE ? IDLE_SECONDS : PHASE_SECONDS;
    client->phase_start = now;
    client->last_active = now;
    client->deadline = phase == CLIENT_WAITS ? HUGE_VAL : now + seconds;
    client->phase = phase;
}

void client_note_progress(Client *client, size_t bytes) {
    double now = clock_seconds();
    double earned = client->phase_start + PHASE_SECONDS + (double)bytes / LEAST_BYTES_A_SECOND;
    client->last_active = now;
    client->deadline = fmin(earned, now + SILENCE_SECONDS);
}
