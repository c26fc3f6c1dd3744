#include "server/access.h"

#include "base/file.h"
#include "base/text.h"

#include <nettle/memops.h>
#include <stdio.h>

/* Tokens are compared by their digests, so that the time taken tells nothing of the right one. */
static void digest_token(Slice token, uint8_t digest[SHA256_DIGEST_SIZE]) {
    struct sha256_ctx context;
    sha256_init(&context);
    sha256_update(&context, token.size, (const uint8_t *)token.data);
    sha256_digest(&context, SHA256_DIGEST_SIZE, digest);
}

static bool take_token(Access *access, Slice text, Place place, Error *error) {
    if (slice_starts(text, BYTE_ORDER_MARK))
        text = slice_from(text, BYTE_ORDER_MARK.size);
    Slice token = text_trim(text);
    if (token.size == 0)
        return FAIL_CONFIG(error, place, "the token file is empty");
    for (size_t i = 0; i < token.size; i++)
        if ((unsigned char)token.data[i] <= ' ' || (unsigned char)token.data[i] > '~')
            return FAIL_CONFIG(error, place,
                               "the token must be one word of printable ASCII, not in UTF-16");
    digest_token(token, access->token_digest);
    access->has_token = true;
    return true;
}

bool access_init(Access *access, const Listener *listener, const char *token_file, Error *error) {
    *access = (Access){.listener = listener};
    if (!token_file)
        return listener_is_local(listener) ||
               FAIL_CONFIG(error, NOWHERE,
                           "other machines can reach %s, so give --token-file, a file that holds "
                           "the secret which clients must send",
                           listener->text);
    Buffer text = {0};
    bool ok = file_read(token_file, "the token", &text, error) &&
              take_token(access, buffer_slice(&text), (Place){.file = token_file}, error);
    buffer_free(&text);
    return ok;
}

bool access_accepts_token(const Access *access, const char *authorization) {
    Slice scheme = SLICE("Bearer "), given = slice_of(authorization ? authorization : "");
    if (!slice_starts_caseless(given, scheme))
        return false;
    uint8_t digest[SHA256_DIGEST_SIZE];
    digest_token(text_trim(slice_from(given, scheme.size)), digest);
    return memeql_sec(digest, access->token_digest, sizeof digest);
}

/* Any port will do, since a tunnel or a container may map it. */
bool access_accepts_host(const Access *access, const char *host) {
    if (!host)
        return true;
    bool has_brackets = *host == '[';
    Slice name = {host + has_brackets, strcspn(host + has_brackets, has_brackets ? "]" : ":")};
    const char *port = slice_end(name) + (*slice_end(name) == ']');
    if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")]))
        return false;
    char text[NI_MAXHOST];
    snprintf(text, sizeof text, "%.*s", (int)name.size, name.data);
    /* Clients of a Unix socket make a host up. A name with no dot is no site's. */
    if (!*access->listener->host && !strpbrk(text, ".:"))
        return true;
    return host_is_loopback(text) || slice_equal_caseless(name, slice_of(access->listener->host));
}

bool access_accepts_origin(const char *origin, const char *host) {
    if (!origin)
        return true;
    const char *scheme_end = strstr(origin, "://");
    return host && scheme_end &&
           slice_equal_caseless(slice_of(scheme_end + strlen("://")), slice_of(host));
}
