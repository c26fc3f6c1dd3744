#include "server/routes.h"

#include "base/text.h"
#include "server/handlers.h"
#include "server/posted_document.h"

typedef struct {
    const char *methods;    /* as the header Allow lists them */
    const char *parameters; /* with a space after each; NULL if the query is ignored */
    void (*handle)(Exchange *exchange);
} Route;

/* The build makes page.inc from page.html. */
static const unsigned char page[] = {
#include <page.inc>
};

static _Thread_local Exchange *handled;

static void answer_with_page(Exchange *exchange, unsigned status) {
    Buffer text = {0};
    buffer_add(&text, (Slice){(const char *)page, sizeof page});
    exchange_answer(exchange, status, "text/html; charset=utf-8", &text);
}

static void handle_page(Exchange *exchange) {
    answer_with_page(exchange, MHD_HTTP_OK);
}

static const Route route_table[ROUTE_UNKNOWN] = {
    [ROUTE_ENRICH] = {"POST", DOCUMENT_PARAMETERS, handle_enrich},
    [ROUTE_LOOKUP] = {"GET, HEAD", "key lookup ", handle_lookup},
    [ROUTE_HEALTH] = {"GET, HEAD", NULL, handle_health},
    [ROUTE_METRICS] = {"GET, HEAD", NULL, handle_metrics},
    [ROUTE_RELOAD] = {"POST", "", handle_reload},
    [ROUTE_PAGE] = {"GET, HEAD", NULL, handle_page},
    [ROUTE_LOOKUPS] = {"GET, HEAD", NULL, handle_lookups},
    [ROUTE_PREVIEW] = {"POST", DOCUMENT_PARAMETERS, handle_preview},
};

/* A browser runs only the built-in page, which loads nothing and cannot turn text into markup. Any
 * other answer has an origin of its own and no scripts, and no foreign page can embed it. */
static void add_browser_headers(Exchange *exchange) {
    exchange_add_header(exchange, "Content-Security-Policy",
                        exchange->route == ROUTE_PAGE
                            ? "default-src 'none'; script-src 'unsafe-inline'; style-src "
                              "'unsafe-inline'; connect-src 'self'; img-src data:; form-action "
                              "'none'; base-uri 'none'; frame-ancestors 'none'; "
                              "require-trusted-types-for 'script'"
                            : "sandbox; default-src 'none'");
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    exchange_add_header(exchange, "Cross-Origin-Resource-Policy", "same-origin");
    exchange_add_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
}

/* A browser cannot send a token for a page, so the refusal of / is the page itself, which holds no
 * data and asks for the token. */
static bool check_token(Exchange *exchange, const Access *access) {
    const char *authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (exchange->route == ROUTE_HEALTH || access_accepts_token(access, authorization))
        return true;
    exchange_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"xmlenrich\"");
    if (exchange->route == ROUTE_PAGE)
        answer_with_page(exchange, MHD_HTTP_UNAUTHORIZED);
    return exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                           "send the service's token in the header Authorization: Bearer TOKEN");
}

static bool check_local(Exchange *exchange, const Access *access) {
    const char *host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    if (!access_accepts_host(access, host))
        return exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                               "without --token-file, the Host must be localhost or a loopback "
                               "address");
    return access_accepts_origin(origin, host) ||
           exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                           "without --token-file, pages of another Origin are refused");
}

static bool check_method(Exchange *exchange, const char *method) {
    const char *allowed = route_table[exchange->route].methods;
    bool is_post = strcmp(allowed, "POST") == 0;
    if (slice_is_among(slice_of(method), is_post ? "POST " : "GET HEAD "))
        return true;
    exchange_add_header(exchange, MHD_HTTP_HEADER_ALLOW, allowed);
    return exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s",
                           route_paths[exchange->route], allowed);
}

bool routes_admit(Exchange *exchange, const char *method, const char *path) {
    const Access *access = &exchange->service->settings->access;
    RouteId id = 0;
    while (id < ROUTE_UNKNOWN && strcmp(path, route_paths[id]) != 0)
        id++;
    exchange->route = id;
    add_browser_headers(exchange);
    if (!(access->has_token ? check_token(exchange, access) : check_local(exchange, access)))
        return false;
    if (id == ROUTE_UNKNOWN)
        return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
                               "no such path; there are /enrich, /lookup, /healthz, /metrics, "
                               "/reload and /");
    const char *parameters = route_table[id].parameters;
    if (!check_method(exchange, method) ||
        (parameters && !exchange_check_parameters(exchange, parameters)))
        return false;
    const char *framing = exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    if (framing && !slice_is_among(slice_of(framing), "chunked "))
        return exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                               "the only Transfer-Encoding that is taken is chunked");
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t size;
    return !length || !text_to_count(slice_of(length), &size) ||
           exchange_check_body_size(exchange, size);
}

void routes_handle(Exchange *exchange) {
    handled = exchange;
    route_table[exchange->route].handle(exchange);
    handled = NULL;
}

void routes_note_warning(const Error *warning) {
    if (handled)
        exchange_add_warning(handled, warning);
}
