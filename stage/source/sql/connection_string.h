/* Parses and builds ODBC connection strings, and hides their passwords in messages. */
#pragma once

#include "base/buffer.h"
#include "config/config.h"

/* The value of the first attribute called `name`, without its braces; `data` is NULL if none. */
Slice connection_string_attribute(Slice connection_string, const char *name);

/* Appends what the connection string, or else its DSN, says for `name`. False if neither has it. */
bool connection_string_add_setting(Buffer *out, const SqlSpec *spec, const char *name);

typedef enum {
    DRIVER_OTHER,
    DRIVER_SQLITE,
    DRIVER_POSTGRESQL,
    DRIVER_MARIADB,
    DRIVER_FREETDS
} Driver;

/* The driver that the connection string or its DSN names. Nothing is loaded. */
Driver connection_string_driver(const SqlSpec *spec);

/* Appends the path of the SQLite file that the connection opens. False if there is none. */
bool connection_string_add_database_file(Buffer *out, const SqlSpec *spec);

/* Appends a text that says which database is meant, and holds no secret. It does not depend on the
 * password, on timeouts, or on the order and letter case of the attributes' names. For SQLite it is
 * the file's name without its folder. Compiled tables store it, so its form must not change. */
void connection_string_add_identity(Buffer *out, const SqlSpec *spec);

/* Appends the connection string, with the user and password of `spec` in place of its own. */
void connection_string_add_whole(Buffer *out, const SqlSpec *spec);

/* Whether an attribute is a password, a token or the like, or has the form user:password@host. */
bool connection_string_has_secret(Slice connection_string);

/* Appends a driver's `message`, with *** for each password in `spec` and for any recognisable piece
 * of one, because a driver that splits a password at a ';' quotes only pieces. */
void connection_string_add_masked(Buffer *out, Slice message, const SqlSpec *spec);
