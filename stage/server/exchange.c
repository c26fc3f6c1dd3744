#include "server/exchange.h"

#include "base/clock.h"
#include "base/json_text.h"
#include "base/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    HELD_BODIES = 16,          /* all requests together may hold this many times the body limit */
    LEAST_HELD = 1 << 30,      /* or this many bytes, if that is more */
    HELD_IN_MEMORY = 32 << 20, /* past this, spools keep less in memory */
    CROWDED_SPOOL = 32 << 10,
    HALF_CLOSED_SECONDS = 1,
    MAX_WARNINGS_SENT = 4,
    MAX_HEADER_VALUE = 1000
};

Exchange *exchange_new(Service *service, struct MHD_Connection *connection, Client *client) {
    Exchange *exchange = malloc(sizeof *exchange);
    if (exchange)
        *exchange = (Exchange){.service = service,
                               .connection = connection,
                               .client = client,
                               .route = ROUTE_UNKNOWN,
                               .started = clock_seconds()};
    return exchange;
}

void exchange_free(Exchange *exchange) {
    exchange->service->held -= exchange->held;
    spool_free(&exchange->body);
    spool_free(&exchange->answer);
    buffer_free(&exchange->headers);
    free(exchange);
}

/* ---- The request ---- */

const char *exchange_header(const Exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const Exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

typedef struct {
    Exchange *exchange;
    const char *names;
} ParameterCheck;

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    const ParameterCheck *check = context;
    Exchange *exchange = check->exchange;
    Slice word = {name, name_size};
    if (name_size == 0 && !value)
        return MHD_YES;
    Slice known = *check->names ? text_trim(slice_of(check->names)) : SLICE("none");
    if (!slice_is_among(word, check->names))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "unknown parameter '%.*s'; %s takes %.*s",
                        SHOWN(word), route_paths[exchange->route], SHOWN(known));
    else if (!value || strlen(value) != value_size)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                        "the parameter '%s' needs a value, with no NUL in it", name);
    else if (!slice_is_among(word, "key ") && value != exchange_parameter(exchange, name))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "the parameter '%s' is given twice", name);
    return exchange->status ? MHD_NO : MHD_YES;
}

bool exchange_check_parameters(Exchange *exchange, const char *names) {
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
                                &(ParameterCheck){exchange, names});
    return exchange->status == 0;
}

bool exchange_check_body_size(Exchange *exchange, size_t size) {
    size_t limit = exchange->service->settings->body_limit;
    return size <= limit ||
           exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                           "the body is past the limit of %zu bytes; the service's --limit body=N "
                           "raises it",
                           limit);
}

bool exchange_count_held(Exchange *exchange, size_t size) {
    Service *service = exchange->service;
    size_t body_limit = smaller(service->settings->body_limit, SIZE_MAX / HELD_BODIES);
    size_t most = larger(body_limit * HELD_BODIES, LEAST_HELD);
    exchange->held += size;
    return atomic_fetch_add(&service->held, size) + size <= most ||
           exchange_refuse(
               exchange,
               exchange->held > most ? MHD_HTTP_CONTENT_TOO_LARGE : MHD_HTTP_SERVICE_UNAVAILABLE,
               "the bodies and answers under way are past %zu bytes, which is %d times the "
               "service's body limit or 1 GiB",
               most, HELD_BODIES);
}

bool exchange_hold(Exchange *exchange, Spool *spool, Slice bytes) {
    if (!exchange_count_held(exchange, bytes.size))
        return false;
    spool->memory_limit = exchange->service->held > HELD_IN_MEMORY ? CROWDED_SPOOL : 0;
    Error error;
    return spool_add(spool, bytes, &error) || exchange_fail_unavailable(exchange, &error);
}

void exchange_release(Exchange *exchange, Spool *spool) {
    size_t size = spool_size(spool);
    exchange->service->held -= size;
    exchange->held -= size;
    spool_free(spool);
}

Run *exchange_take_run(Exchange *exchange, RunPool *pool) {
    Run *run = run_pool_take(pool);
    if (!run)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the service is too busy");
    return run;
}

bool exchange_check_client(Exchange *exchange) {
    struct pollfd socket = {.fd = exchange->client->socket, .events = POLLRDHUP};
    return clock_seconds() < exchange->client->phase_start + HALF_CLOSED_SECONDS ||
           poll(&socket, 1, 0) <= 0 ||
           exchange_refuse(exchange, MHD_HTTP_REQUEST_TIMEOUT, "the client closed its connection");
}

/* ---- The answer ---- */

void exchange_add_header(Exchange *exchange, const char *name, const char *value) {
    Buffer *headers = &exchange->headers;
    buffer_add(headers, (Slice){name, strlen(name) + 1});
    for (size_t end = headers->size + MAX_HEADER_VALUE; *value && headers->size < end; value++) {
        unsigned char byte = (unsigned char)*value;
        if (byte >= ' ' && byte <= '~')
            buffer_add_byte(headers, *value);
        else
            buffer_format(headers, "%%%02X", byte);
    }
    buffer_add_byte(headers, '\0');
}

void exchange_add_count(Exchange *exchange, const char *name, size_t count) {
    buffer_add(&exchange->headers, (Slice){name, strlen(name) + 1});
    json_text_add_count(&exchange->headers, count);
    buffer_add_byte(&exchange->headers, '\0');
}

void exchange_add_warning(Exchange *exchange, const Error *warning) {
    if (exchange->warning_count++ < MAX_WARNINGS_SENT)
        exchange_add_header(exchange, "Xmlenrich-Warning", warning->message);
}

void exchange_answer(Exchange *exchange, unsigned status, const char *content_type, Buffer *text) {
    exchange_release(exchange, &exchange->answer);
    exchange->answer.recent = *text;
    exchange->held += text->size;
    exchange->service->held += text->size;
    *text = (Buffer){0};
    exchange->status = status;
    exchange_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

void exchange_log(const Exchange *exchange, const Error *error) {
    Service *service = exchange->service;
    size_t now = (size_t)clock_seconds();
    const Warnings *log = &service->settings->log;
    if (atomic_exchange(&service->last_logged, now) != now)
        log->callback(log->context, error);
}

bool exchange_fail(Exchange *exchange, unsigned status, const Error *error, Slice more) {
    if (exchange->status)
        return false;
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        exchange_log(exchange, error);
    Buffer message = {0}, json = {0};
    if (*error->file)
        buffer_format(&message, error->line ? "%s:%zu: " : "%s: ", error->file, error->line);
    buffer_add_text(&message, error->message);
    buffer_add_text(&json, "{\"message\":");
    json_text_add_string(&json, buffer_slice(&message));
    buffer_format(&json, ",\"line\":%zu,\"column\":%zu", *error->file ? 0 : error->line,
                  *error->file ? 0 : error->column);
    buffer_add(&json, more);
    buffer_add_text(&json, "}\n");
    json.failed |= message.failed;
    buffer_free(&message);
    exchange_answer(exchange, status, "application/json", &json);
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        exchange_add_count(exchange, MHD_HTTP_HEADER_RETRY_AFTER, 1);
    return false;
}

bool exchange_refuse(Exchange *exchange, unsigned status, const char *format, ...) {
    Error error = {.code = XMLENRICH_ERROR_CONFIG};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return exchange_fail(exchange, status, &error, SLICE(""));
}

bool exchange_fail_unavailable(Exchange *exchange, const Error *error) {
    return exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, error, SLICE(""));
}

bool exchange_fail_memory(Exchange *exchange) {
    return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
}

static unsigned status_of_failure(const Run *run, const Error *error) {
    if (run_database_was_away(run))
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    switch (error->code) {
    case XMLENRICH_ERROR_MEMORY:
    case XMLENRICH_ERROR_OUTPUT:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    case XMLENRICH_ERROR_CONFIG:
        return *error->file ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_BAD_REQUEST;
    case XMLENRICH_ERROR_TABLE:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    }
}

bool exchange_fail_run(Exchange *exchange, const Run *run, const Error *error) {
    Error failure = *error;
    if (run->document.name && strcmp(failure.file, run->document.name) == 0)
        *failure.file = '\0';
    unsigned status = status_of_failure(run, &failure);
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR && !*failure.file)
        failure.line = failure.column = 0;
    return exchange_fail(exchange, status, &failure, SLICE(""));
}

static bool copy_out(void *context, Slice bytes) {
    char **to = context;
    *to = mempcpy(*to, bytes.data, bytes.size);
    return true;
}

static ssize_t read_answer(void *context, uint64_t offset, char *room, size_t size) {
    Exchange *exchange = context;
    SpoolPart part = part_head(part_from(spool_whole(&exchange->answer), offset), size);
    client_note_progress(exchange->client, offset + part.size);
    Error error;
    return part_play(part, (Sink){copy_out, &room}, &error) ? (ssize_t)part.size
                                                            : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *make_response(Exchange *exchange) {
    const Spool *answer = &exchange->answer;
    client_enter(exchange->client, CLIENT_TRANSFERS);
    if (answer->has_file)
        return MHD_create_response_from_callback(spool_size(answer), 1 << 16, read_answer, exchange,
                                                 NULL);
    client_note_progress(exchange->client, answer->recent.size);
    return MHD_create_response_from_buffer(answer->recent.size, answer->recent.data,
                                           MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result exchange_send(Exchange *exchange) {
    if (exchange->service->is_stopping)
        exchange_add_header(exchange, MHD_HTTP_HEADER_CONNECTION, "close");
    if (exchange->headers.failed || exchange->answer.recent.failed)
        return MHD_NO;
    struct MHD_Response *response = make_response(exchange);
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_YES;
    for (size_t at = 0; result == MHD_YES && at < exchange->headers.size;) {
        const char *name = exchange->headers.data + at, *value = name + strlen(name) + 1;
        result = MHD_add_response_header(response, name, value);
        at += strlen(name) + strlen(value) + 2;
    }
    if (result == MHD_YES)
        result = MHD_queue_response(exchange->connection, exchange->status, response);
    MHD_destroy_response(response);
    traffic_add(&exchange->service->traffic[exchange->route], exchange->status,
                clock_seconds() - exchange->started);
    return result;
}
