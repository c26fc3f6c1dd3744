/* The open connections, and how long each client may take. A connection that is late, or that must
 * make room for a new one, has its socket shut down, which ends the thread that serves it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CLIENT_NEW,       /* connected, and yet to send a request's first line */
    CLIENT_IDLE,      /* between requests */
    CLIENT_HEADING,   /* sending headers */
    CLIENT_TRANSFERS, /* sending a body, or reading an answer */
    CLIENT_WAITS,     /* for the service */
    CLIENT_REFUSED    /* sending a body that is being discarded */
} ClientPhase;

typedef struct Client {
    int socket;
    double phase_start; /* only for the connection's own thread */
    _Atomic ClientPhase phase;
    _Atomic double deadline, last_active;
    bool is_shut; /* this and the links are guarded by the list's mutex */
    struct Client *prev, *next;
} Client;

typedef struct {
    pthread_mutex_t mutex;
    Client *list;
    size_t count, shut_count; /* of `list`, and of those in it that are shut down */
    size_t most;              /* how many may be open and not shut down */
    atomic_size_t total;      /* how many have ever been added */
} Clients;

/* Raises the process's limit on open files if that is too low for the connections. */
void clients_init(Clients *clients);

/* How many sockets may be open, with those that are shut down and yet to be closed. */
size_t clients_most_open(const Clients *clients);

/* If the list is full, shuts down the client that has been silent for longest. NULL if memory
 * ran out. */
Client *clients_add(Clients *clients, int socket);

/* Call this before the socket is closed. Accepts a NULL `client`. */
void clients_remove(Clients *clients, Client *client);

size_t clients_count(Clients *clients);

/* Shuts down each client that is past its deadline. If the service `is_stopping`, a client that has
 * no request under way is soon late. */
void clients_shut_late(Clients *clients, bool is_stopping);

void client_enter(Client *client, ClientPhase phase);

/* In CLIENT_TRANSFERS: `bytes` have been moved since that began, which earns more time. */
void client_note_progress(Client *client, size_t bytes);
