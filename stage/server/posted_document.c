#include "server/posted_document.h"

#include "base/text.h"
#include "batch/container/coding.h"

/* A decoder can take far more memory than its input, so it needs a place in `pool`, as a run does.
 * `*decoded` says what became of the body if this succeeds. */
static bool decode(Exchange *exchange, RunPool *pool, const Compression *compression, size_t limit,
                   Decoded *decoded) {
    Run *place = exchange_take_run(exchange, pool);
    if (!place)
        return false;
    Spool text = {0};
    Error error;
    *decoded = coding_decode(&compression->decoder, compression->magic,
                             spool_whole(&exchange->body), limit, &text, &error);
    run_pool_give_back(pool, place, true);
    if (*decoded == DECODED_WHOLE && spool_size(&text) > limit)
        *decoded = DECODED_TOO_LARGE;
    if (*decoded != DECODED_WHOLE) {
        spool_free(&text);
        return *decoded != DECODED_FAILED || exchange_fail_unavailable(exchange, &error);
    }
    exchange_release(exchange, &exchange->body);
    exchange->body = text;
    return exchange_count_held(exchange, spool_size(&text));
}

/* The body is first taken for a small document, so that one does not wait behind large ones. */
static bool unpack(Exchange *exchange, const Compression *compression) {
    Service *service = exchange->service;
    size_t limit = service->settings->body_limit;
    Decoded decoded;
    if (!decode(exchange, &service->small_runs, compression, smaller(limit, SMALL_DOCUMENT_SIZE),
                &decoded) ||
        (decoded == DECODED_TOO_LARGE &&
         !decode(exchange, &service->large_runs, compression, limit, &decoded)))
        return false;
    if (decoded == DECODED_TOO_LARGE)
        return exchange_check_body_size(exchange, SIZE_MAX);
    return decoded == DECODED_WHOLE ||
           exchange_refuse(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "%s",
                           decoded == DECODED_CUT_SHORT ? compression->cut_short
                                                        : compression->damaged);
}

/* As with files, the first bytes tell the compression, so `curl --data-binary @a.xml.gz` works. */
static bool find_compression(Exchange *exchange, const Compression **compression) {
    Buffer room = {0};
    Slice head;
    Error error;
    bool ok = part_view(part_head(spool_whole(&exchange->body), COMPRESSION_HEAD_SIZE), &room,
                        &head, &error);
    *compression = ok ? compression_of_bytes(head) : NULL;
    buffer_free(&room);
    return ok || exchange_fail_unavailable(exchange, &error);
}

static bool check_headers(Exchange *exchange) {
    const char *type = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    const char *coding = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (!exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH) &&
        !exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return exchange_refuse(exchange, MHD_HTTP_LENGTH_REQUIRED,
                               "send the document with a Content-Length, or in chunks");
    if (type && slice_starts_caseless(slice_of(type), SLICE("multipart/")))
        return exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                               "send the document itself as the body, not as a part of a form");
    return !coding || !*coding ||
           slice_is_among(text_trim(slice_of(coding)), "identity gzip x-gzip zstd xz bzip2 ") ||
           exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                           "the Content-Encoding may be gzip, zstd, xz or bzip2, but not '%s'",
                           coding);
}

bool posted_document_unpack(Exchange *exchange) {
    const Compression *compression;
    if (!check_headers(exchange) || !find_compression(exchange, &compression))
        return false;
    if (compression &&
        (!unpack(exchange, compression) || !find_compression(exchange, &compression)))
        return false;
    return !compression || exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                                           "the body is compressed twice");
}

/* The document's name, which its rejected records carry, is its path or else its URL. */
void posted_document_begin(const Exchange *exchange, Run *run, const char *content_type) {
    static const char *const facts[] = {"url", "path", "format", "encoding"};
    const char *path = exchange_parameter(exchange, "path");
    const char *name = path && *path ? path : exchange_parameter(exchange, "url");
    xmlenrich_begin(run, name && *name ? name : NULL);
    if (name && name != path)
        xmlenrich_describe(run, "path", "", NULL);
    if (content_type)
        xmlenrich_describe(run, "content-type", content_type, NULL);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *value = exchange_parameter(exchange, facts[i]);
        if (value && *value)
            xmlenrich_describe(run, facts[i], value, NULL);
    }
}

typedef struct {
    Exchange *exchange;
    Run *run;
} Feeder;

/* Each key may cost a query, so the client is then looked at after every few keys. */
static bool feed(void *context, Slice bytes) {
    const Feeder *feeder = context;
    size_t most = feeder->exchange->service->has_queries ? 256 : 1 << 16;
    for (Slice piece; bytes.size; bytes = slice_from(bytes, piece.size)) {
        piece = slice_head(bytes, most);
        if (!exchange_check_client(feeder->exchange) ||
            !xmlenrich_feed(feeder->run, piece.data, piece.size, NULL))
            return false;
    }
    return true;
}

bool posted_document_enrich(Exchange *exchange, Run *run) {
    Error error = {.code = XMLENRICH_ERROR_OUTPUT};
    if (!spool_play(&exchange->body, (Sink){feed, &(Feeder){exchange, run}}, &error) &&
        run->state != RUN_FAILED) {
        run->error = error;
        run->state = RUN_FAILED;
    }
    if (!xmlenrich_finish(run, &error))
        return exchange_fail_run(exchange, run, &error);
    return exchange_check_client(exchange);
}
