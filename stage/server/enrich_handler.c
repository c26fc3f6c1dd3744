/* POST /enrich: answers with the enriched document, and sees that rejected records are not lost. */
#include "base/json_text.h"
#include "server/handlers.h"
#include "server/posted_document.h"

#include <stdio.h>
#include <sys/random.h>

typedef struct {
    Exchange *exchange;
    Spool rejects;
    Counts *counts; /* one for each lookup */
    bool is_changed;
    Format format;
    char encoding[MAX_ENCODING_SIZE];
} Enriching;

static bool hold_in_answer(void *context, Slice bytes) {
    Exchange *exchange = context;
    return exchange_hold(exchange, &exchange->answer, bytes);
}

static bool hold_output(void *exchange, const char *bytes, size_t size) {
    return hold_in_answer(exchange, (Slice){bytes, size});
}

static bool hold_reject(void *context, const char *bytes, size_t size) {
    Enriching *enriching = context;
    return exchange_hold(enriching->exchange, &enriching->rejects, (Slice){bytes, size});
}

static bool enrich_body(Enriching *enriching) {
    Exchange *exchange = enriching->exchange;
    Service *service = exchange->service;
    bool is_small = spool_size(&exchange->body) <= SMALL_DOCUMENT_SIZE;
    RunPool *pool = is_small ? &service->small_runs : &service->large_runs;
    Run *run = exchange_take_run(exchange, pool);
    if (!run)
        return false;
    run->output = (WriteCallback){hold_output, exchange};
    xmlenrich_run_on_reject(run, hold_reject, enriching);
    posted_document_begin(exchange, run, exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE));
    bool ok = posted_document_enrich(exchange, run);
    if (ok) {
        run_get_counts(run, enriching->counts);
        enriching->is_changed = xmlenrich_outcome(run) & XMLENRICH_CHANGED;
        enriching->format = run->document.format;
        memcpy(enriching->encoding, run->chain.passes->transcoder.name, MAX_ENCODING_SIZE);
    }
    bool has_grown = !is_small || exchange->held > 4 * (size_t)SMALL_DOCUMENT_SIZE ||
                     (!ok && run->error.code == XMLENRICH_ERROR_LIMIT);
    run_pool_give_back(pool, run, !has_grown);
    exchange_release(exchange, &exchange->body);
    return ok;
}

/* The request's media type if that fits the format in which the document was read. */
static Slice media_type_of(const Enriching *enriching, const char *given) {
    Slice type = {given, strspn(given, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789/+-._")};
    if (enriching->format == FORMAT_HTML)
        return SLICE("text/html");
    bool fits = !slice_equal_caseless(type, SLICE("text/html")) && slice_count(type, '/') == 1 &&
                sniff_by_label(NULL, given) == MARKUP_YES;
    return fits ? type : SLICE("application/xml");
}

/* If anything but the document has told of its encoding, the answer names the one that was used:
 * a byte order mark, for one, outranks the request's charset. */
static void add_document_type(Buffer *out, const Enriching *enriching) {
    const Exchange *exchange = enriching->exchange;
    const char *given = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    buffer_add(out, media_type_of(enriching, given ? given : ""));
    Slice charset = content_type_charset(given ? given : ""), used = slice_of(enriching->encoding);
    if (!charset.size && !exchange_parameter(exchange, "encoding") &&
        !exchange->service->stage->input_encoding)
        return;
    bool is_same =
        slice_equal_caseless(used, charset) ||
        (slice_is_among(charset, "UTF-16 UTF-32 ") && slice_starts_caseless(used, charset));
    buffer_add_text(out, "; charset=");
    buffer_add(out, is_same ? charset : used);
}

static bool add_part(Exchange *exchange, Buffer *head, const Spool *contents) {
    Error error;
    if (head->failed)
        return exchange_fail_memory(exchange);
    bool ok = hold_in_answer(exchange, buffer_slice(head)) &&
              (spool_play(contents, (Sink){hold_in_answer, exchange}, &error) ||
               exchange_fail_unavailable(exchange, &error));
    buffer_clear(head);
    return ok;
}

/* Makes the answer two parts, the document and its rejects, and sets `type` to match. */
static bool answer_in_parts(Enriching *enriching, Buffer *type) {
    Exchange *exchange = enriching->exchange;
    unsigned long long random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "no random bytes");
    char boundary[40];
    snprintf(boundary, sizeof boundary, "%016llx%016llx", random[0], random[1]);
    Spool document = spool_take(&exchange->answer);
    Buffer head = {0};
    buffer_format(&head, "--%s\r\nContent-Type: %s\r\nContent-ID: <document>\r\n\r\n", boundary,
                  buffer_text(type));
    bool ok = add_part(exchange, &head, &document);
    buffer_format(&head,
                  "\r\n--%s\r\nContent-Type: application/xml\r\nContent-ID: <rejects>\r\n\r\n"
                  "<rejects>\n",
                  boundary);
    ok = ok && add_part(exchange, &head, &enriching->rejects);
    buffer_format(&head, "</rejects>\n\r\n--%s--\r\n", boundary);
    ok = ok && add_part(exchange, &head, &(Spool){0});
    exchange_release(exchange, &document);
    buffer_free(&head);
    type->size = 0;
    buffer_format(type, "multipart/mixed; boundary=%s", boundary);
    return ok;
}

static bool add_to_rejects_file(Enriching *enriching) {
    Error error;
    return rejects_log_add(&enriching->exchange->service->rejects, &enriching->rejects, &error) ||
           exchange_fail_unavailable(enriching->exchange, &error);
}

/* The error carries the rejected records, unless there are too many to hold in memory. */
static bool refuse_rejects(Enriching *enriching) {
    Error error;
    error_set(&error, XMLENRICH_ERROR_MISS, NOWHERE,
              "records were rejected, and have nowhere to go: send Accept: multipart/mixed to get "
              "them beside the document, or start the service with --rejects FILE");
    Buffer more = {0};
    if (!enriching->rejects.has_file) {
        buffer_add_text(&more, ",\"rejects\":");
        json_text_add_string(&more, buffer_slice(&enriching->rejects.recent));
    }
    exchange_fail(enriching->exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, &error,
                  more.failed ? SLICE("") : buffer_slice(&more));
    buffer_free(&more);
    return false;
}

static bool accepts_parts(const Exchange *exchange) {
    const char *accept = exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT);
    const char *type = accept ? strcasestr(accept, "multipart/mixed") : NULL;
    const char *weight = type ? slice_find((Slice){type, strcspn(type, ",")}, SLICE("q=")) : NULL;
    return type && (!weight || strtod(weight + strlen("q="), NULL) > 0);
}

static bool deliver_rejects(Enriching *enriching, Buffer *type) {
    if (accepts_parts(enriching->exchange))
        return answer_in_parts(enriching, type);
    if (spool_size(&enriching->rejects) == 0)
        return true;
    if (enriching->exchange->service->settings->rejects)
        return add_to_rejects_file(enriching);
    return refuse_rejects(enriching);
}

static void report_counts(const Enriching *enriching) {
    Exchange *exchange = enriching->exchange;
    Stage *stage = exchange->service->stage;
    stage_add_counts(stage, enriching->counts);
    Counts sum = {0};
    for (size_t i = 0; i < stage->count; i++)
        counts_add(&sum, &enriching->counts[i]);
    exchange_add_count(exchange, "Xmlenrich-Hits", sum.hits);
    exchange_add_count(exchange, "Xmlenrich-Misses", sum.misses);
    exchange_add_count(exchange, "Xmlenrich-Unreadable-Keys", sum.unreadable);
    exchange_add_count(exchange, "Xmlenrich-Removed-Records", sum.removed);
    exchange_add_count(exchange, "Xmlenrich-Added-Records", sum.added);
    exchange_add_header(exchange, "Xmlenrich-Changed", enriching->is_changed ? "true" : "false");
}

void handle_enrich(Exchange *exchange) {
    Enriching enriching = {.exchange = exchange,
                           .counts = calloc(exchange->service->stage->count + 1, sizeof(Counts))};
    Buffer type = {0};
    if (!enriching.counts) {
        exchange_fail_memory(exchange);
    } else if (posted_document_unpack(exchange) && enrich_body(&enriching)) {
        add_document_type(&type, &enriching);
        if (deliver_rejects(&enriching, &type)) {
            exchange->status = MHD_HTTP_OK;
            exchange_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, buffer_text(&type));
            exchange->headers.failed |= type.failed;
            report_counts(&enriching);
        }
    }
    exchange_release(exchange, &enriching.rejects);
    buffer_free(&type);
    free(enriching.counts);
}
