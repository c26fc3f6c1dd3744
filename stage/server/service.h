/* What all the requests to the service share. */
#pragma once

#include "server/access.h"
#include "server/clients.h"
#include "server/rejects_log.h"
#include "server/run_pool.h"
#include "server/traffic.h"

/* Documents up to this size have runs of their own, and so never wait behind large ones. */
enum { SMALL_DOCUMENT_SIZE = 256 << 10 };

typedef struct {
    Listener listener;
    Access access;       /* points to `listener` */
    const char *rejects; /* the path of the file; may be NULL */
    size_t body_limit;
    Warnings log; /* receives failures that are the service's own, from any thread */
} ServerSettings;

typedef struct {
    Stage *stage;
    const ServerSettings *settings;
    Clients clients;
    bool has_queries; /* some lookup queries a database for each key */
    RunPool small_runs, large_runs, key_runs;
    atomic_size_t held; /* bytes of bodies and answers, in memory or in temporary files */
    atomic_bool is_stopping;
    atomic_size_t last_logged; /* the second in which a failure was last logged */
    RouteTraffic traffic[ROUTE_COUNT];
    RejectsLog rejects;
} Service;
