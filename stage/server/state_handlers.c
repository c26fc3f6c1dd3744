/* GET /healthz, GET /lookups and POST /reload: the state of the tables, and replacing them. */
#include "base/clock.h"
#include "base/json_text.h"
#include "server/handlers.h"

/* Anyone may ask for this, so the cause of a failure goes only to the log. */
void handle_health(Exchange *exchange) {
    Service *service = exchange->service;
    Error error;
    if (service->is_stopping) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the service is stopping");
    } else if (!stage_check_databases(service->stage, &error)) {
        exchange_log(exchange, &error);
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "a database does not answer");
    } else {
        Buffer json = {0};
        buffer_add_text(&json, "{\"status\":\"ready\"}\n");
        exchange_answer(exchange, MHD_HTTP_OK, "application/json", &json);
    }
}

static void add_lookup(Buffer *json, Stage *stage, const BoundLookup *bound) {
    const LookupSpec *spec = bound->lookup->spec;
    Counts counts = stage_counts(stage, bound->lookup);
    buffer_add_text(json, "{\"name\":");
    json_text_add_string(json, slice_of(spec->name));
    buffer_add_text(json, ",\"columns\":[");
    FOR_EACH (output, bound->outputs) {
        buffer_add_text(json, output == bound->outputs.items ? "" : ",");
        json_text_add_string(json, output->name);
    }
    buffer_add_text(json, "],\"rows\":");
    if (!spec_loads_rows(spec))
        buffer_add_text(json, "null");
    else
        json_text_add_count(json, bound->table->row_count);
    buffer_format(json,
                  ",\"hits\":%zu,\"misses\":%zu,\"unreadable_keys\":%zu,\"age_seconds\":%.3f,"
                  "\"outdated\":%s}",
                  counts.hits, counts.misses, counts.unreadable, clock_seconds() - bound->loaded_at,
                  bound->is_outdated ? "true" : "false");
}

void handle_lookups(Exchange *exchange) {
    Stage *stage = exchange->service->stage;
    TableSet *table_set = table_set_hold(stage);
    Buffer json = {0};
    buffer_add_byte(&json, '[');
    for (size_t i = 0; i < stage->count; i++) {
        buffer_add_text(&json, i ? "," : "");
        add_lookup(&json, stage, table_set->bound_lookups[i]);
    }
    table_set_release(stage, table_set);
    buffer_add_text(&json, "]\n");
    exchange_answer(exchange, MHD_HTTP_OK, "application/json", &json);
}

/* Adds the member `reloaded`: the lookups whose tables were loaded after the time `since`. */
static void add_reloaded(Buffer *json, Stage *stage, double since) {
    TableSet *table_set = table_set_hold(stage);
    buffer_add_text(json, "\"reloaded\":[");
    size_t start = json->size;
    for (size_t i = 0; i < stage->count; i++)
        if (table_set->bound_lookups[i]->loaded_at >= since) {
            buffer_add_text(json, json->size > start ? "," : "");
            json_text_add_string(json, slice_of(stage->lookups[i].spec->name));
        }
    buffer_add_byte(json, ']');
    table_set_release(stage, table_set);
}

void handle_reload(Exchange *exchange) {
    Stage *stage = exchange->service->stage;
    Error error;
    bool ok = stage_reload(stage, RELOAD_FAILED_TOO, &error);
    Buffer json = {0};
    if (ok) {
        buffer_add_byte(&json, '{');
        add_reloaded(&json, stage, exchange->started);
        buffer_add_text(&json, "}\n");
        exchange_answer(exchange, MHD_HTTP_OK, "application/json", &json);
    } else {
        reload_note_table_kept(&error);
        buffer_add_byte(&json, ',');
        add_reloaded(&json, stage, exchange->started);
        exchange_fail(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, &error,
                      json.failed ? SLICE("") : buffer_slice(&json));
    }
    buffer_free(&json);
}
