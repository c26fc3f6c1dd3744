/* Reads one value of a fetched ODBC row, of any length, as UTF-8. */
#pragma once

#include "base/buffer.h"

#include <sql.h>

typedef enum {
    VALUE_READ,
    VALUE_FAILED, /* the statement's diagnostics say why */
    VALUE_TOO_LONG,
    VALUE_NOT_UNICODE,
    VALUE_LOST, /* the driver replaced the value, such as infinity, with another */
    VALUE_NO_MEMORY
} ValueResult;

/* Free `units` after the last value. */
typedef struct {
    SQLHSTMT statement;
    size_t limit; /* in bytes of UTF-8 */
    bool postgresql;
    Buffer units; /* the UTF-16 of the latest wide value */
} ValueReader;

/* Whether a column of this SQL type is to be read as UTF-16. The narrow form of such a column
 * depends on the locale; the wide form of any other may be missing, or a guess. */
bool value_type_is_wide(SQLSMALLINT type);

/* Appends the value in `column`, which counts from 1. NULL appends nothing. */
ValueResult value_read(ValueReader *reader, SQLUSMALLINT column, SQLSMALLINT type, Buffer *out);
