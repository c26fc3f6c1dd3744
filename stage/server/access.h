/* Who may use the service: those who have its token or, if it has none, programs on this machine
 * other than the pages of foreign sites in a browser. */
#pragma once

#include "server/listener.h"

#include <nettle/sha2.h>

typedef struct {
    const Listener *listener;
    bool has_token;
    uint8_t token_digest[SHA256_DIGEST_SIZE];
} Access;

/* `token_file` may be NULL only if the listener is local. */
bool access_init(Access *access, const Listener *listener, const char *token_file, Error *error);

/* Whether an Authorization header, which may be NULL, has the token. */
bool access_accepts_token(const Access *access, const char *authorization);

/* These take the headers Host and Origin, either of which may be NULL. A foreign site can make its
 * own name mean this machine, and can send requests here from its pages. */
bool access_accepts_host(const Access *access, const char *host);
bool access_accepts_origin(const char *origin, const char *host);
