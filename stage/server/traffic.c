#include "server/traffic.h"

const char *const route_paths[ROUTE_COUNT] = {
    [ROUTE_ENRICH] = "/enrich",   [ROUTE_LOOKUP] = "/lookup",   [ROUTE_HEALTH] = "/healthz",
    [ROUTE_METRICS] = "/metrics", [ROUTE_RELOAD] = "/reload",   [ROUTE_PAGE] = "/",
    [ROUTE_LOOKUPS] = "/lookups", [ROUTE_PREVIEW] = "/preview", [ROUTE_UNKNOWN] = "other"};

const double duration_bounds[DURATION_BOUND_COUNT] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                                      0.01,   0.05,    0.25,   1,     5,      30};

void traffic_add(RouteTraffic *traffic, unsigned status, double seconds) {
    size_t bucket = 0;
    while (bucket < DURATION_BOUND_COUNT && seconds > duration_bounds[bucket])
        bucket++;
    traffic->statuses[status]++;
    traffic->durations[bucket]++;
    traffic->microseconds += (size_t)(seconds * 1e6);
}
