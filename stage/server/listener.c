#include "server/listener.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_unix(const Listener *listener) {
    return listener->address.any.sa_family == AF_UNIX;
}

static bool read_path(Listener *listener, const char *path, Error *error) {
    struct sockaddr_un *local = &listener->address.local;
    if (!*path || strlen(path) >= sizeof local->sun_path)
        return FAIL_CONFIG(error, NOWHERE, "the path of a Unix socket must have 1 to %zu bytes",
                           sizeof local->sun_path - 1);
    local->sun_family = AF_UNIX;
    memcpy(local->sun_path, path, strlen(path) + 1);
    listener->size = sizeof *local;
    return true;
}

/* Of a name with both kinds of address, as localhost has, the one for IPv4 is taken. */
static bool resolve(Listener *listener, const char *port, Error *error) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int cause = getaddrinfo(listener->host, port, &hints, &found);
    if (cause)
        return FAIL_CONFIG(error, NOWHERE, "cannot find the address of '%s': %s", listener->host,
                           gai_strerror(cause));
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found->ai_next; each; each = each->ai_next)
        if (each->ai_family == AF_INET && chosen->ai_family != AF_INET)
            chosen = each;
    memcpy(&listener->address, chosen->ai_addr, chosen->ai_addrlen);
    listener->size = chosen->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

bool listener_init(Listener *listener, const char *text, Error *error) {
    *listener = (Listener){.text = text, .socket = -1};
    if (slice_starts(slice_of(text), SLICE("unix:")))
        return read_path(listener, text + strlen("unix:"), error);
    const char *colon = strrchr(text, ':');
    Slice host = slice_between(text, colon ? colon : text);
    bool has_brackets = host.size > 2 && *text == '[' && colon[-1] == ']';
    if (has_brackets)
        host = (Slice){text + 1, host.size - 2};
    size_t port;
    if (!host.size || host.size >= sizeof listener->host ||
        (!has_brackets && slice_count(host, ':')) || !text_to_count(slice_of(colon + 1), &port) ||
        port > UINT16_MAX)
        return FAIL_CONFIG(error, NOWHERE,
                           "--listen takes HOST:PORT or unix:PATH, such as 127.0.0.1:8470 or "
                           "[::1]:8470, not '%s'",
                           text);
    memcpy(listener->host, host.data, host.size);
    return resolve(listener, colon + 1, error);
}

static bool is_loopback_ipv4(struct in_addr address) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool listener_is_local(const Listener *listener) {
    if (listener->address.any.sa_family == AF_INET)
        return is_loopback_ipv4(listener->address.ipv4.sin_addr);
    return is_unix(listener) || IN6_IS_ADDR_LOOPBACK(&listener->address.ipv6.sin6_addr);
}

bool host_is_loopback(const char *host) {
    struct in_addr ipv4;
    struct in6_addr ipv6;
    if (inet_pton(AF_INET, host, &ipv4) == 1)
        return is_loopback_ipv4(ipv4);
    if (inet_pton(AF_INET6, host, &ipv6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&ipv6);
    return slice_equal_caseless(slice_of(host), SLICE("localhost"));
}

static int new_socket(const Listener *listener) {
    return socket(listener->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static void remove_stale_socket(const Listener *listener) {
    const char *path = listener->address.local.sun_path;
    struct stat file;
    int probe = lstat(path, &file) == 0 && S_ISSOCK(file.st_mode) ? new_socket(listener) : -1;
    if (probe < 0)
        return;
    if (connect(probe, &listener->address.any, listener->size) != 0 && errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

bool listener_open(Listener *listener, Error *error) {
    if (is_unix(listener))
        remove_stale_socket(listener);
    int opened = new_socket(listener), on = 1;
    if (opened >= 0 && setsockopt(opened, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(opened, &listener->address.any, listener->size) == 0 &&
        listen(opened, SOMAXCONN) == 0 &&
        getsockname(opened, &listener->address.any, &listener->size) == 0) {
        listener->socket = opened;
        return true;
    }
    error_set(error, XMLENRICH_ERROR_CONFIG, NOWHERE, "cannot listen on %s: %s", listener->text,
              strerror(errno));
    if (opened >= 0)
        close(opened);
    return false;
}

void listener_close(Listener *listener) {
    if (listener->socket < 0)
        return;
    if (is_unix(listener))
        unlink(listener->address.local.sun_path);
    close(listener->socket);
    listener->socket = -1;
}

void listener_format_url(const Listener *listener, char *url, size_t size) {
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (is_unix(listener) || getnameinfo(&listener->address.any, listener->size, host, sizeof host,
                                         port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        snprintf(url, size, "%s", listener->text);
    else
        snprintf(url, size, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}
