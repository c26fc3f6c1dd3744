/* Loads from a server that is killed under them. The server is running again afterwards. */
#pragma once

#include "server.h"

/* `query` sends some rows and then sleeps. The server is killed once `is_asleep` gives a row. */
void expect_failure_when_killed(Server *server, const char *connection_string, const char *query,
                                const char *is_asleep);

/* The server is killed before the first fetch, so the driver goes on to write to a dead socket.
 * One that already holds all the `rows` may still give them. */
void expect_all_or_failure_when_killed(Server *server, const char *connection_string,
                                       const char *query, size_t rows);
