/* GET /lookup: one key's row, as JSON. */
#include "base/json_text.h"
#include "server/handlers.h"

typedef struct {
    VECTOR(const char *) parts;
    bool failed; /* memory ran out */
} KeyParameters;

static enum MHD_Result collect_key(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value) {
    (void)kind;
    KeyParameters *key = context;
    if (slice_equal_caseless(slice_of(name), SLICE("key")))
        key->failed |= !VECTOR_ADD(key->parts, value);
    return MHD_YES;
}

static void add_member(void *context, const char *name, const char *value, size_t size) {
    Buffer *json = context;
    if (json->size > strlen("{"))
        buffer_add_byte(json, ',');
    json_text_add_string(json, slice_of(name));
    buffer_add_byte(json, ':');
    json_text_add_string(json, (Slice){value, size});
}

static void look_up(Exchange *exchange, Run *run, const KeyParameters *key) {
    Buffer json = {0};
    Error error;
    buffer_add_byte(&json, '{');
    switch (run_get(run, exchange_parameter(exchange, "lookup"), key->parts.items, key->parts.count,
                    add_member, &json, &error)) {
    case XMLENRICH_HIT:
        buffer_add_text(&json, "}\n");
        exchange_answer(exchange, MHD_HTTP_OK, "application/json", &json);
        break;
    case XMLENRICH_MISS:
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "the key is not in the table");
        exchange_add_count(exchange, "Xmlenrich-Misses", 1);
        break;
    case XMLENRICH_FAILED:
        exchange_fail_run(exchange, run, &error);
        break;
    }
    buffer_free(&json);
}

void handle_lookup(Exchange *exchange) {
    RunPool *pool = &exchange->service->key_runs;
    KeyParameters key = {0};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, collect_key, &key);
    Run *run = NULL;
    if (key.failed)
        exchange_fail_memory(exchange);
    else if (key.parts.count == 0)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "give the key, as in /lookup?key=NO");
    else
        run = exchange_take_run(exchange, pool);
    if (run) {
        look_up(exchange, run, &key);
        run_pool_give_back(pool, run, true);
    }
    free(key.parts.items);
}
