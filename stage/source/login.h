/* The connection string that is sent, and the secrets in it that no message may show. */
#pragma once

#include "base/buffer.h"
#include "config/config.h"

/* The value of the first attribute called `name`, without its braces; `data` is NULL if none. */
Slice login_attribute(Slice connection_string, const char *name);

/* `driver` is a driver's name or path. */
bool login_driver_is_sqlite(Slice driver);

/* Appends the connection string, with the user and password of `spec` in place of its own. */
void login_add_string(Buffer *out, const SqlSpec *spec);

/* Appends a driver's `message`, with *** for each password in `spec` and any telling piece of one.
 * A driver that splits a password at a ';' quotes only pieces. */
void login_add_masked(Buffer *out, Slice message, const SqlSpec *spec);
