#include "server/posted_document.h"

#include "base/text.h"
#include "batch/container/coding.h"

static bool decode(Exchange *exchange, const Compression *compression) {
    Spool text = {0};
    Error error;
    Decoded decoded =
        coding_decode(&compression->decoder, compression->magic, spool_whole(&exchange->body),
                      exchange->service->settings->body_limit, &text, &error);
    exchange_release(exchange, &exchange->body);
    exchange->body = text;
    exchange->held += spool_size(&text);
    exchange->service->held += spool_size(&text);
    switch (decoded) {
    case DECODED_WHOLE:
        return exchange_check_body_size(exchange, spool_size(&text));
    case DECODED_TOO_LARGE:
        return exchange_check_body_size(exchange, SIZE_MAX);
    case DECODED_FAILED:
        return exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, &error, SLICE(""));
    default:
        return exchange_refuse(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "%s",
                               decoded == DECODED_CUT_SHORT ? compression->cut_short
                                                            : compression->damaged);
    }
}

/* A decoder can take far more memory than its input, so it needs a large document's place. */
static bool decode_in_turn(Exchange *exchange, const Compression *compression) {
    RunPool *pool = &exchange->service->large_runs;
    Run *place = exchange_take_run(exchange, pool);
    if (!place)
        return false;
    bool ok = decode(exchange, compression);
    run_pool_give_back(pool, place, true);
    return ok;
}

/* As with files, the first bytes tell the compression, so `curl --data-binary @a.xml.gz` works. */
bool posted_document_unpack(Exchange *exchange) {
    const char *type = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    const char *coding = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (type && slice_starts_caseless(slice_of(type), SLICE("multipart/")))
        return exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                               "send the document itself as the body, not as a part of a form");
    if (coding && slice_is_among(text_trim(slice_of(coding)), "br deflate compress "))
        return exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                               "the Content-Encoding may be gzip or zstd, but not %s", coding);
    Buffer room = {0};
    Slice head;
    Error error;
    bool ok = part_view(part_head(spool_whole(&exchange->body), COMPRESSION_HEAD_SIZE), &room,
                        &head, &error);
    const Compression *compression = ok ? compression_of_bytes(head) : NULL;
    buffer_free(&room);
    if (!ok)
        return exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, &error, SLICE(""));
    return !compression || decode_in_turn(exchange, compression);
}

void posted_document_begin(const Exchange *exchange, Run *run, const char *content_type) {
    static const char *const facts[] = {"url", "path", "format", "encoding"};
    xmlenrich_begin(run, NULL);
    if (content_type)
        xmlenrich_describe(run, "content-type", content_type, NULL);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *value = exchange_parameter(exchange, facts[i]);
        if (value && *value)
            xmlenrich_describe(run, facts[i], value, NULL);
    }
}

static bool feed(void *run, Slice bytes) {
    return xmlenrich_feed(run, bytes.data, bytes.size, NULL);
}

bool posted_document_enrich(Exchange *exchange, Run *run) {
    Error error;
    if (!spool_play(&exchange->body, (Sink){feed, run}, &error) && run->state != RUN_FAILED) {
        run->error = error;
        run->state = RUN_FAILED;
    }
    return xmlenrich_finish(run, &error) || exchange_fail_run(exchange, run, &error);
}
