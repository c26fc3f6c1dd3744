/* Workarounds for particular databases and their drivers, once the connection is open. */
#pragma once

#include "source/sql/results.h"

/* Appends `sql` without what SQLite's driver misreads: comments, and names in [] or ``. Each bit of
 * `numbers`, from the lowest, says that a ? is given a number, which = must also find as text. */
void sqlite_add_query(Buffer *out, Slice sql, uint64_t numbers);

/* Runs the statements of `sql` in turn, and sends the rows, which are fetched in batches. */
bool postgresql_load(Results *results, Slice sql);

/* Appends `sql`, changed so that the server writes the values which the driver would garble. */
bool postgresql_add_query(Buffer *out, Connection *connection, Slice sql);

/* Appends SQL that takes the parameters of `sql`, with their types, but reads and changes nothing.
 * False if `sql` is of a kind for which there is none. */
bool postgresql_add_key_check(Buffer *out, Slice sql);

/* Reads the warnings of the statement that ran last, and fails if its result was cut. Warnings
 * about a value that could not be converted are kept in the connection's `server_text`. The first
 * warning is passed to `warnings`, unless that is NULL. */
bool mariadb_check_warnings(Connection *connection, const Warnings *warnings);

/* Whether the latest failure was that a text has characters which a column's set lacks. */
bool mariadb_refused_characters(const Connection *connection);
