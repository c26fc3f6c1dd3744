#include "source/sql/value.h"

#include "base/text.h"

#include <sqlext.h>

_Static_assert(sizeof(SQLWCHAR) == sizeof(uint16_t), "wide values are taken to be UTF-16");

enum { FIRST_PIECE = 4 << 10, LARGEST_PIECE = 1 << 20 };

bool value_type_is_wide(SQLSMALLINT type) {
    return type == SQL_WCHAR || type == SQL_WVARCHAR || type == SQL_WLONGVARCHAR;
}

/* Drivers understate a column's size, so pieces are read until one comes with room to spare. They
 * are joined before any is decoded, as a character may be split between two. */
static ValueResult read_pieces(SQLHSTMT statement, SQLUSMALLINT column, bool wide, size_t limit,
                               Buffer *out) {
    size_t start = out->size, terminator = wide ? sizeof(SQLWCHAR) : 1;
    for (size_t piece = FIRST_PIECE;; piece = smaller(piece * 2, LARGEST_PIECE)) {
        char *room = buffer_room(out, piece + terminator);
        if (!room)
            return VALUE_NO_MEMORY;
        SQLLEN left = 0;
        SQLRETURN result = SQLGetData(statement, column, wide ? SQL_C_WCHAR : SQL_C_CHAR, room,
                                      (SQLLEN)(piece + terminator), &left);
        if (result == SQL_NO_DATA)
            return VALUE_READ;
        if (!SQL_SUCCEEDED(result))
            return VALUE_FAILED;
        if (left == SQL_NULL_DATA)
            return VALUE_READ;
        bool more = left == SQL_NO_TOTAL || (size_t)left > piece;
        out->size += more ? piece : (size_t)left;
        if (out->size - start > limit)
            return VALUE_TOO_LONG;
        if (!more)
            return VALUE_READ;
    }
}

static ValueResult read_wide(ValueReader *reader, SQLUSMALLINT column, Buffer *out) {
    Buffer *units = &reader->units;
    buffer_clear(units);
    ValueResult result =
        read_pieces(reader->statement, column, true, reader->limit * sizeof(SQLWCHAR), units);
    if (result != VALUE_READ)
        return result;
    size_t start = out->size;
    if (!text_add_utf16(out, (const uint16_t *)(void *)units->data, units->size / sizeof(SQLWCHAR)))
        return VALUE_NOT_UNICODE;
    if (out->failed)
        return VALUE_NO_MEMORY;
    return out->size - start > reader->limit ? VALUE_TOO_LONG : VALUE_READ;
}

/* PostgreSQL's driver puts capitals in a uuid, and gives other dates in place of infinity. Only a
 * statement that postgresql.c could not wrap has columns of these types. */
static ValueResult respell_for_postgresql(SQLSMALLINT type, Buffer *out, size_t start) {
    Slice value = slice_from(buffer_slice(out), start);
    if (type == SQL_TYPE_DATE && slice_is(value, "0000-00-00"))
        return VALUE_LOST;
    if (type == SQL_TYPE_TIMESTAMP &&
        (slice_is(value, "9999-12-31 23:59:59") || slice_is(value, "9999-01-01 00:00:00 BC")))
        return VALUE_LOST;
    if (type == SQL_GUID || type == SQL_TYPE_TIMESTAMP)
        for (size_t at = start; at < out->size; at++)
            if (out->data[at] == 'I' || (type == SQL_GUID && out->data[at] >= 'A'))
                out->data[at] |= 0x20;
    return VALUE_READ;
}

ValueResult value_read(ValueReader *reader, SQLUSMALLINT column, SQLSMALLINT type, Buffer *out) {
    if (value_type_is_wide(type))
        return read_wide(reader, column, out);
    size_t start = out->size;
    ValueResult result = read_pieces(reader->statement, column, false, reader->limit, out);
    /* ODBC spells a bit as a digit, but MariaDB's driver gives its byte. */
    if (type == SQL_BIT && out->size == start + 1 && (unsigned char)out->data[start] <= 1)
        out->data[start] += '0';
    if (result == VALUE_READ && !text_is_utf8(slice_from(buffer_slice(out), start)))
        return VALUE_NOT_UNICODE;
    if (result == VALUE_READ && reader->postgresql)
        return respell_for_postgresql(type, out, start);
    return result;
}
