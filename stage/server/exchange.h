/* An Exchange is one HTTP request and its answer. Both bodies wait in spools, since the status is
 * known only when the whole document has been read.
 *
 * A function here that fails has made the answer an error, so its caller only has to stop. */
#pragma once

#include "server/service.h"

#include <microhttpd.h>

typedef struct {
    Service *service;
    struct MHD_Connection *connection;
    Client *client;
    RouteId route;
    double started;
    bool is_begun;   /* the headers have been read */
    bool is_cut_off; /* the answer was sent before the body was read */
    Spool body;
    size_t held; /* this exchange's share of the service's `held` */

    unsigned status; /* 0 until the answer is decided */
    Spool answer;
    Buffer headers; /* the answer's names and values, each ended by a NUL */
    size_t warning_count;
} Exchange;

/* NULL if memory ran out. */
Exchange *exchange_new(Service *service, struct MHD_Connection *connection, Client *client);
void exchange_free(Exchange *exchange);

/* ---- The request ---- */

/* NULL if the request has no such header. */
const char *exchange_header(const Exchange *exchange, const char *name);

/* Fails if the query has a parameter that is not among `names`, which has a space after each, or
 * one with a NUL. Only `key` may repeat. */
bool exchange_check_parameters(Exchange *exchange, const char *names);

/* NULL if the query has no such parameter. */
const char *exchange_parameter(const Exchange *exchange, const char *name);

/* Fails if a body of `size` bytes is past the limit. */
bool exchange_check_body_size(Exchange *exchange, size_t size);

/* Counts `size` more bytes in the exchange's spools. Fails if all requests together hold too much.
 */
bool exchange_count_held(Exchange *exchange, size_t size);

/* Counts the bytes, and adds them to `spool`. */
bool exchange_hold(Exchange *exchange, Spool *spool, Slice bytes);

/* Empties a spool whose bytes were counted. */
void exchange_release(Exchange *exchange, Spool *spool);

/* Fails if all the runs stay busy. */
Run *exchange_take_run(Exchange *exchange, RunPool *pool);

/* Fails if the client has hung up, so that no more work is done for it. One that has only closed
 * its own direction looks the same, and so gets a second. */
bool exchange_check_client(Exchange *exchange);

/* ---- The answer ---- */

/* Bytes of `value` that are not printable ASCII are written as %XX. */
void exchange_add_header(Exchange *exchange, const char *name, const char *value);
void exchange_add_count(Exchange *exchange, const char *name, size_t count);

/* Adds a header for each of the first few warnings. */
void exchange_add_warning(Exchange *exchange, const Error *warning);

/* Makes `text` the answer, and takes its memory over. */
void exchange_answer(Exchange *exchange, unsigned status, const char *content_type, Buffer *text);

/* Logs a failure of the service's own, as exchange_fail does for a status from 500 up. At most one
 * a second is logged, for a database that is away fails every request. */
void exchange_log(const Exchange *exchange, const Error *error);

/* Makes the answer an error: a JSON object that has the message and the place of `error`, and then
 * the members in `more`, each after a comma. The first error stands. Returns false.
 * A place that has a file is not in the request's document, and becomes part of the message. */
bool exchange_fail(Exchange *exchange, unsigned status, const Error *error, Slice more);

/* Like exchange_fail, for a message that has no place. */
__attribute__((format(printf, 3, 4))) bool exchange_refuse(Exchange *exchange, unsigned status,
                                                           const char *format, ...);

/* These two give 503. */
bool exchange_fail_unavailable(Exchange *exchange, const Error *error);
bool exchange_fail_memory(Exchange *exchange);

/* Like exchange_fail, with the status that fits the failure of `run`. */
bool exchange_fail_run(Exchange *exchange, const Run *run, const Error *error);

/* Queues the answer. The exchange must last until that has been sent. */
enum MHD_Result exchange_send(Exchange *exchange);
