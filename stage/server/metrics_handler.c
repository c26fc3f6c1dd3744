/* GET /metrics, in the text format of Prometheus. */
#include "base/clock.h"
#include "base/text.h"
#include "server/handlers.h"

typedef enum {
    METRIC_HITS,
    METRIC_INEXACT_HITS,
    METRIC_MISSES,
    METRIC_UNREADABLE,
    METRIC_REMOVED,
    METRIC_ADDED,
    METRIC_ROWS,
    METRIC_AGE,
    METRIC_LOAD,
    METRIC_OUTDATED,
    LOOKUP_METRIC_COUNT
} LookupMetric;

typedef struct {
    const char *name, *type, *help;
} Metric;

static const Metric lookup_metrics[LOOKUP_METRIC_COUNT] = {
    [METRIC_HITS] = {"hits_total", "counter", "Keys that were found."},
    [METRIC_INEXACT_HITS] = {"inexact_hits_total", "counter",
                             "Hits on another key than their own."},
    [METRIC_MISSES] = {"misses_total", "counter", "Keys that were not found."},
    [METRIC_UNREADABLE] = {"unreadable_keys_total", "counter", "Keys that could not be read."},
    [METRIC_REMOVED] = {"removed_records_total", "counter", "Records dropped or rejected."},
    [METRIC_ADDED] = {"added_records_total", "counter", "Copies of records, for repeated rows."},
    [METRIC_ROWS] = {"table_rows", "gauge", "Rows in the table."},
    [METRIC_AGE] = {"table_age_seconds", "gauge", "Time since the table was loaded."},
    [METRIC_LOAD] = {"table_load_seconds", "gauge", "Time that the table took to load."},
    [METRIC_OUTDATED] = {"table_outdated", "gauge", "1 if the table's latest reload failed."},
};

typedef struct {
    double of[LOOKUP_METRIC_COUNT];
} LookupValues;

static LookupValues values_of(Stage *stage, const BoundLookup *bound) {
    Counts counts = stage_counts(stage, bound->lookup);
    return (LookupValues){{[METRIC_HITS] = (double)counts.hits,
                           [METRIC_INEXACT_HITS] = (double)counts.inexact,
                           [METRIC_MISSES] = (double)counts.misses,
                           [METRIC_UNREADABLE] = (double)counts.unreadable,
                           [METRIC_REMOVED] = (double)counts.removed,
                           [METRIC_ADDED] = (double)counts.added,
                           [METRIC_ROWS] = (double)bound->table->row_count,
                           [METRIC_AGE] = clock_seconds() - bound->loaded_at,
                           [METRIC_LOAD] = bound->load_seconds,
                           [METRIC_OUTDATED] = bound->is_outdated}};
}

static void add_heading(Buffer *out, Metric metric) {
    buffer_format(out, "# HELP xmlenrich_%s %s\n# TYPE xmlenrich_%s %s\n", metric.name, metric.help,
                  metric.name, metric.type);
}

/* Prometheus refuses two series with the same labels, so a name that repeats gets a `position`. */
static void add_lookup_labels(Buffer *out, const Stage *stage, size_t index) {
    const char *name = stage->lookups[index].spec->name;
    Buffer valid = {0};
    text_add_presentable(&valid, slice_of(name));
    buffer_add_text(out, "{lookup=\"");
    for (const char *at = buffer_text(&valid); *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            buffer_add_byte(out, '\\');
        buffer_add(out, *at == '\n' ? SLICE("n") : (Slice){at, 1});
    }
    out->failed |= valid.failed;
    buffer_free(&valid);
    size_t first = 0;
    while (strcmp(stage->lookups[first].spec->name, name) != 0)
        first++;
    if (first < index)
        buffer_format(out, "\",position=\"%zu", index + 1);
    buffer_add_text(out, "\"}");
}

static void add_lookups(Buffer *out, Stage *stage) {
    LookupValues *values = calloc(stage->count + 1, sizeof *values);
    if (!values) {
        out->failed = true;
        return;
    }
    TableSet *table_set = table_set_hold(stage);
    for (size_t i = 0; i < stage->count; i++)
        values[i] = values_of(stage, table_set->bound_lookups[i]);
    table_set_release(stage, table_set);
    for (LookupMetric metric = 0; metric < LOOKUP_METRIC_COUNT; metric++) {
        add_heading(out, lookup_metrics[metric]);
        for (size_t i = 0; i < stage->count; i++) {
            if (metric == METRIC_ROWS && !spec_loads_rows(stage->lookups[i].spec))
                continue;
            buffer_format(out, "xmlenrich_%s", lookup_metrics[metric].name);
            add_lookup_labels(out, stage, i);
            buffer_format(out, " %.15g\n", values[i].of[metric]);
        }
    }
    free(values);
}

static void add_durations(Buffer *out, const RouteTraffic *traffic, const char *path) {
    static const char name[] = "xmlenrich_request_duration_seconds";
    size_t count = 0;
    for (size_t i = 0; i < DURATION_BOUND_COUNT; i++) {
        count += traffic->durations[i];
        buffer_format(out, "%s_bucket{path=\"%s\",le=\"%g\"} %zu\n", name, path, duration_bounds[i],
                      count);
    }
    count += traffic->durations[DURATION_BOUND_COUNT];
    buffer_format(out, "%s_bucket{path=\"%s\",le=\"+Inf\"} %zu\n", name, path, count);
    buffer_format(out, "%s_sum{path=\"%s\"} %.6f\n", name, path,
                  (double)traffic->microseconds / 1e6);
    buffer_format(out, "%s_count{path=\"%s\"} %zu\n", name, path, count);
}

static void add_requests(Buffer *out, Service *service) {
    add_heading(out, (Metric){"requests_total", "counter", "Requests that were answered."});
    for (RouteId route = 0; route < ROUTE_COUNT; route++)
        for (unsigned status = 0; status < STATUS_LIMIT; status++) {
            size_t count = service->traffic[route].statuses[status];
            if (count)
                buffer_format(out, "xmlenrich_requests_total{path=\"%s\",status=\"%u\"} %zu\n",
                              route_paths[route], status, count);
        }
    add_heading(out, (Metric){"request_duration_seconds", "histogram",
                              "Time from a request's first line until its answer was ready."});
    add_durations(out, &service->traffic[ROUTE_ENRICH], route_paths[ROUTE_ENRICH]);
    add_durations(out, &service->traffic[ROUTE_LOOKUP], route_paths[ROUTE_LOOKUP]);
    add_heading(out, (Metric){"connections", "gauge", "Open connections."});
    buffer_format(out, "xmlenrich_connections %zu\n", clients_count(&service->clients));
    add_heading(out, (Metric){"held_bytes", "gauge", "Bytes of the bodies and answers under way."});
    buffer_format(out, "xmlenrich_held_bytes %zu\n", (size_t)service->held);
}

void handle_metrics(Exchange *exchange) {
    Buffer out = {0};
    add_lookups(&out, exchange->service->stage);
    add_requests(&out, exchange->service);
    exchange_answer(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &out);
}
