/* Counts of the requests that have been answered, by path, status and duration. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef enum {
    ROUTE_ENRICH,
    ROUTE_LOOKUP,
    ROUTE_HEALTH,
    ROUTE_METRICS,
    ROUTE_RELOAD,
    ROUTE_PAGE,
    ROUTE_LOOKUPS,
    ROUTE_PREVIEW,
    ROUTE_UNKNOWN,
    ROUTE_COUNT
} RouteId;

enum { STATUS_LIMIT = 600, DURATION_BOUND_COUNT = 12 };

/* The path of each route. That of ROUTE_UNKNOWN is a word that no request has. */
extern const char *const route_paths[ROUTE_COUNT];

/* The upper bounds of the histogram's buckets, in seconds. One more bucket has none. */
extern const double duration_bounds[DURATION_BOUND_COUNT];

/* A zeroed RouteTraffic is empty. */
typedef struct {
    atomic_size_t statuses[STATUS_LIMIT];
    atomic_size_t durations[DURATION_BOUND_COUNT + 1];
    atomic_size_t microseconds;
} RouteTraffic;

void traffic_add(RouteTraffic *traffic, unsigned status, double seconds);
