/* PostgreSQL's driver parses dates and writes them again, which loses infinity, BC and years past
 * 9999, and it has no way to give the server's own text. So a statement with such a column is
 * wrapped in one that casts the column to text.
 *
 * The driver fetches in pieces by putting DECLARE CURSOR before the SQL, which is right only for
 * one statement that changes nothing. So sqlQuery is split, and each statement is run by itself. */
#include "config/sql_text.h"
#include "source/sql/databases.h"

/* The driver's own attributes of a connection, from its pgapifunc.h. */
enum { ATTRIBUTE_USE_DECLARE_FETCH = 65539, ATTRIBUTE_FETCH = 65541 };

enum { ROWS_PER_FETCH = 2000 };

typedef enum {
    STATEMENT_OTHER,
    STATEMENT_READS,   /* a SELECT that can be a subquery and a cursor */
    STATEMENT_LOCKS,   /* a SELECT that can be a subquery only */
    STATEMENT_CHANGES, /* an INSERT or the like, or a WITH that has one */
    STATEMENT_BEGINS,
    STATEMENT_ENDS /* a transaction */
} StatementKind;

static Slice next_token(Slice *rest) {
    return sql_next_token(rest, SYNTAX_POSTGRESQL);
}

static bool is_among(Slice token, const char *const *words) {
    for (; *words; words++)
        if (slice_equal_caseless(token, slice_of(*words)))
            return true;
    return false;
}

#define AMONG(token, ...) is_among(token, (const char *const[]){__VA_ARGS__, NULL})

/* Takes one statement off `rest`, and returns it without its semicolon or the comments around it.
 * Empty at the end. */
static Slice take_statement(Slice *rest) {
    Slice statement = {rest->data, 0}, before = SLICE("");
    size_t depth = 0, blocks = 0; /* of parentheses; and of BEGIN ATOMIC, and each CASE in it */
    for (Slice token; (token = next_token(rest)).size; before = token) {
        if (slice_is(token, ";") && depth == 0 && blocks == 0) {
            if (statement.size)
                break;
            continue;
        }
        statement = slice_between(statement.size ? statement.data : token.data, slice_end(token));
        depth += slice_is(token, "(");
        depth -= depth && slice_is(token, ")");
        blocks += blocks ? AMONG(token, "CASE") : AMONG(before, "BEGIN") && AMONG(token, "ATOMIC");
        blocks -= blocks && AMONG(token, "END");
    }
    return statement;
}

/* The one statement in `sql`; empty if there are several. */
static Slice only_statement(Slice sql) {
    Slice first = take_statement(&sql);
    return take_statement(&sql).size ? SLICE("") : first;
}

static StatementKind kind_of(Slice statement) {
    Slice first = next_token(&statement);
    if (AMONG(first, "BEGIN", "START"))
        return STATEMENT_BEGINS;
    if (AMONG(first, "COMMIT", "END"))
        return STATEMENT_ENDS;
    if (AMONG(first, "INSERT", "UPDATE", "DELETE"))
        return STATEMENT_CHANGES;
    if (!AMONG(first, "SELECT", "WITH", "VALUES", "TABLE", "("))
        return STATEMENT_OTHER;
    StatementKind kind = STATEMENT_READS;
    for (Slice token, before = first; (token = next_token(&statement)).size; before = token) {
        if (AMONG(before, "FOR", "KEY") && AMONG(token, "UPDATE", "SHARE"))
            kind = STATEMENT_LOCKS;
        else if (AMONG(token, "INTO") ||
                 (AMONG(before, "(", ")") && AMONG(token, "UPDATE", "DELETE")))
            return STATEMENT_CHANGES;
    }
    return kind;
}

static bool can_be_wrapped(StatementKind kind) {
    return kind == STATEMENT_READS || kind == STATEMENT_LOCKS || kind == STATEMENT_CHANGES;
}

/* What follows a column of this type to make it the text that is wanted; or "". */
static const char *cast_for(const char *type) {
    static const char *const casts[][2] = {
        {"date", "::text"},
        {"timestamp", "::text"},
        {"timestamp without time zone", "::text"},
        {"timestamptz", " AT TIME ZONE 'UTC'"},
        {"timestamp with time zone", " AT TIME ZONE 'UTC'"},
        {"uuid", "::text"},
        /* Its own text has the symbols and separators of lc_monetary. */
        {"money", "::numeric"},
    };
    for (size_t i = 0; i < COUNT_OF(casts); i++)
        if (strcmp(type, casts[i][0]) == 0)
            return casts[i][1];
    return "";
}

/* Appends the described statement's columns as a select list over c1, c2 and so on. */
static bool add_select_list(Buffer *out, SQLHSTMT described, SQLSMALLINT width, bool *casts) {
    for (SQLUSMALLINT column = 1; column <= width; column++) {
        char type[256] = "", label[1024] = "";
        SQLSMALLINT size;
        if (!SQL_SUCCEEDED(SQLColAttribute(described, column, SQL_DESC_TYPE_NAME, type, sizeof type,
                                           &size, NULL)) ||
            !SQL_SUCCEEDED(SQLColAttribute(described, column, SQL_DESC_LABEL, label, sizeof label,
                                           &size, NULL)))
            return false;
        const char *cast = cast_for(type);
        *casts |= *cast != '\0';
        buffer_format(out, "%s(c%d%s)%s AS \"", column > 1 ? ", " : "", column, cast,
                      *cast ? "::text" : "");
        for (const char *at = label; *at; at++)
            buffer_add(out, *at == '"' ? SLICE("\"\"") : (Slice){at, 1});
        buffer_add_byte(out, '"');
    }
    return true;
}

static void add_renamed_table(Buffer *out, SQLSMALLINT width) {
    buffer_add_text(out, "xmlenrich_rows");
    for (int column = 1; column <= width; column++)
        buffer_format(out, "%sc%d%s", column == 1 ? "(" : "", column, column < width ? ", " : ")");
}

/* What follows the statement's WITH clause, or all of it if it has none. */
static Slice after_with(Slice statement) {
    Slice rest = statement;
    if (!AMONG(next_token(&rest), "WITH"))
        return statement;
    size_t depth = 0;
    for (Slice token, before = SLICE("WITH"); (token = next_token(&rest)).size; before = token) {
        /* Most of these words are not reserved, so one may be a name in the clause. */
        if (depth == 0 && !AMONG(before, "WITH", "RECURSIVE", ",") &&
            AMONG(token, "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "VALUES", "TABLE"))
            return slice_between(token.data, slice_end(statement));
        depth += slice_is(token, "(");
        depth -= depth && slice_is(token, ")");
    }
    return statement;
}

/* Appends a WITH clause that names the statement's rows. Whatever changes data must stand in the
 * outermost WITH, so the statement's own is continued. A `width` of 0 renames no columns. */
static void add_as_with(Buffer *out, Slice statement, SQLSMALLINT width) {
    Slice body = after_with(statement);
    buffer_add(out, slice_between(statement.data, body.data));
    buffer_add_text(out, body.data == statement.data ? "WITH " : ", ");
    add_renamed_table(out, width);
    buffer_format(out, " AS (%.*s) ", (int)body.size, body.data);
}

static void add_wrapped(Buffer *out, Slice statement, Slice list, SQLSMALLINT width) {
    if (kind_of(statement) == STATEMENT_CHANGES) {
        add_as_with(out, statement, width);
        buffer_format(out, "SELECT %.*s FROM xmlenrich_rows", (int)list.size, list.data);
    } else {
        buffer_format(out, "SELECT %.*s FROM (%.*s) ", (int)list.size, list.data,
                      (int)statement.size, statement.data);
        add_renamed_table(out, width);
    }
}

/* Refuses COPY with STDIN or STDOUT, on which the driver would wait for ever. */
static bool refuse_copy(const Connection *connection, Slice sql) {
    for (Slice statement; (statement = take_statement(&sql)).size;) {
        if (!AMONG(next_token(&statement), "COPY"))
            continue;
        for (Slice token, before = SLICE(""); (token = next_token(&statement)).size; before = token)
            if (AMONG(before, "TO", "FROM") && AMONG(token, "STDOUT", "STDIN"))
                return FAIL_TABLE(connection->error, connection->spec->query.place,
                                  "the driver cannot COPY with STDOUT or STDIN; write a SELECT");
    }
    return true;
}

/* Appends one statement, wrapped if need be. The server describes it without running it. */
static bool add_statement(Buffer *out, Connection *connection, Slice statement) {
    SQLHSTMT spare = connection->spare;
    SQLSMALLINT width = 0;
    Buffer list = {0};
    bool casts = false, described = true;
    if (can_be_wrapped(kind_of(statement)))
        described = SQL_SUCCEEDED(
                        SQLPrepare(spare, (SQLCHAR *)statement.data, (SQLINTEGER)statement.size)) &&
                    SQL_SUCCEEDED(SQLNumResultCols(spare, &width)) &&
                    add_select_list(&list, spare, width, &casts);
    if (casts)
        add_wrapped(out, statement, buffer_slice(&list), width);
    else
        buffer_add(out, statement);
    out->failed |= list.failed;
    buffer_free(&list);
    if (!described)
        return connection_fail(connection, spare, "the query failed");
    /* The driver leaks what it knows of a table that is dropped while a statement refers to it. */
    SQLPrepare(spare, (SQLCHAR *)"", SQL_NTS);
    return true;
}

bool postgresql_add_query(Buffer *out, Connection *connection, Slice sql) {
    if (!refuse_copy(connection, sql))
        return false;
    Slice statement = only_statement(sql);
    if (statement.size)
        return add_statement(out, connection, statement);
    buffer_add(out, sql);
    return true;
}

bool postgresql_add_key_check(Buffer *out, Slice sql) {
    Slice statement = only_statement(sql);
    StatementKind kind = kind_of(statement);
    if (!can_be_wrapped(kind))
        return false;
    /* A SELECT in a WITH that nothing refers to is not even planned. Any other would be run. */
    if (kind == STATEMENT_CHANGES)
        buffer_add_text(out, "EXPLAIN ");
    add_as_with(out, statement, 0);
    buffer_add_text(out, "SELECT 1");
    return true;
}

/* Another driver for PostgreSQL refuses these attributes, and then fetches in its own way. */
static void choose_cursor(const Connection *connection, StatementKind kind) {
    if (connection_has_setting(connection, "UseDeclareFetch"))
        return;
    SQLSetConnectAttr(connection->link, ATTRIBUTE_USE_DECLARE_FETCH,
                      number_as_pointer(kind == STATEMENT_READS), SQL_IS_UINTEGER);
    if (!connection_has_setting(connection, "Fetch"))
        SQLSetConnectAttr(connection->link, ATTRIBUTE_FETCH, number_as_pointer(ROWS_PER_FETCH),
                          SQL_IS_UINTEGER);
}

static bool run_statement(Results *results, Slice statement, Buffer *sql) {
    Connection *connection = results->connection;
    buffer_clear(sql);
    choose_cursor(connection, STATEMENT_OTHER);
    if (!add_statement(sql, connection, statement))
        return false;
    const char *text = buffer_text(sql);
    if (sql->failed)
        return FAIL_MEMORY(connection->error);
    choose_cursor(connection, kind_of(statement));
    SQLRETURN result = connection_execute(connection, connection->statement, text);
    if (!connection_check(connection, connection->statement, result) || !results_send(results))
        return false;
    /* Closing a cursor commits what its functions changed, and that can fail. */
    result = SQLFreeStmt(connection->statement, SQL_CLOSE);
    return connection_check(connection, connection->statement, result);
}

bool postgresql_load(Results *results, Slice sql) {
    if (!refuse_copy(results->connection, sql))
        return false;
    /* All but a lone SELECT runs in a transaction, which is committed if rows came, unless the SQL
     * has a BEGIN with no COMMIT after it. A lone CALL does not, since a procedure could then not
     * commit. */
    Slice lone = only_statement(sql);
    bool only_reads = kind_of(lone) == STATEMENT_READS;
    Slice first = next_token(&lone);
    bool in_transaction = !only_reads && !AMONG(first, "CALL");
    bool ok = !in_transaction || connection_start_transaction(results->connection);
    bool left_open = false;
    Buffer text = {0};
    for (Slice statement; ok && (statement = take_statement(&sql)).size;) {
        StatementKind kind = kind_of(statement);
        left_open = kind == STATEMENT_BEGINS || (left_open && kind != STATEMENT_ENDS);
        ok = run_statement(results, statement, &text);
    }
    buffer_free(&text);
    ok = ok && results_check_found(results);
    if (!ok && in_transaction)
        connection_abandon_transaction(results->connection);
    if (!ok || !in_transaction)
        return ok;
    return connection_end_transaction(results->connection, left_open ? SQL_ROLLBACK : SQL_COMMIT);
}
