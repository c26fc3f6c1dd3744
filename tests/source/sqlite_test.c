/* ODBC through SQLite's driver, which has only the narrow calls. */
#include "collect.h"
#include "source/connection.h"
#include "source/value.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <unistd.h>

#define MEMORY "Driver=SQLite3;Database=:memory:"

static Collected load(const char *connection_string, const char *query) {
    SourceSpec spec = sql_source(connection_string, query);
    Collected got = {0};
    collect(&got, &spec);
    return got;
}

Test(sqlite, values) {
    static const char *const cases[][2] = {
        {"select 1 as id, 'Oak' as \" NAME \" union all select 2.5, ' x '",
         "id|NAME/1|Oak/2.5| x /"},
        {"select null a, '' b, 'NULL' c", "a|b|c/||NULL/"},
        {"select 'żó🌲' as \"é.🌲\", length('żó🌲') n", "é.🌲|n/żó🌲|3/"},
        {"select 1 a where 0", "a/"},
        {"select 'why?' a", "a/why?/"},
    };
    setenv("LC_ALL", "C", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(MEMORY, cases[i][0]);
        expect_table(&got, cases[i][1], cases[i][0]);
    }
}

Test(sqlite, values_around_the_piece_sizes) {
    static const size_t counts[] = {1364, 1365, 1366, 4095, 4096, 70000};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        const char *first = i % 2 ? "x" : "";
        Buffer query = {0}, table = {0};
        buffer_format(&query, "select 1 a, '%s' || replace(hex(zeroblob(%zu)), '00', '€') b, 2 c",
                      first, counts[i / 2]);
        buffer_format(&table, "a|b|c/1|%s", first);
        add_repeated(&table, "€", counts[i / 2]);
        buffer_add_text(&table, "|2/");
        Collected got = load(MEMORY, buffer_text(&query));
        expect_table(&got, buffer_text(&table), buffer_text(&query));
        buffer_free(&query);
        buffer_free(&table);
    }
}

/* No driver at hand describes a column as wide, but this one sends UTF-16 when asked. */
Test(sqlite, wide_values) {
    SourceSpec spec = sql_source(MEMORY, "");
    Error error;
    Connection connection;
    cr_assert(connection_open(&connection, &spec.sql, &error), "%s", error.message);
    SQLCHAR query[] = "select 'x' || replace(hex(zeroblob(5000)), '00', '🌲'), null, '€€'";
    cr_assert(SQL_SUCCEEDED(SQLExecDirect(connection.statement, query, SQL_NTS)));
    cr_assert(SQL_SUCCEEDED(SQLFetch(connection.statement)));
    ValueReader reader = {.statement = connection.statement, .limit = 20001};
    Buffer got = {0}, wanted = {0};
    buffer_add_text(&wanted, "x");
    add_repeated(&wanted, "🌲", 5000);
    cr_expect_eq(value_read(&reader, 1, true, &got), VALUE_READ);
    cr_expect_eq(value_read(&reader, 2, true, &got), VALUE_READ);
    cr_expect(slice_equal(buffer_slice(&got), buffer_slice(&wanted)));
    reader.limit = 5;
    cr_expect_eq(value_read(&reader, 3, true, &got), VALUE_TOO_LONG);
    buffer_free(&got);
    buffer_free(&wanted);
    buffer_free(&reader.units);
    connection_close(&connection);
}

Test(sqlite, failures) {
    static const char *const cases[][2] = {
        {"select * from trees", "no such table: trees"},
        {"create table t(a)", "no result set"},
        {"select 1 a, 'x' b union all select 2, cast(x'ff' as text)", "row 2, column 'b'"},
        {"select abs(column1) from (values (1), (-9223372036854775807 - 1))", "failed at row 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected got = load(MEMORY ";StepAPI=1", cases[i][0]);
        cr_expect_eq(got.error.line, 2);
        expect_failure(&got, cases[i][1], cases[i][0]);
    }
}

Test(sqlite, cell_limit) {
    SourceSpec spec = sql_source(MEMORY, "select '1234' a union all select '12345'");
    Collected got = {.cell_limit = 4};
    collect(&got, &spec);
    cr_expect_str_eq(buffer_text(&got.places), "1 ");
    expect_failure(&got, "row 2, column 'a' is past the cell limit", "limit");
}

Test(sqlite, a_refusal_stops_the_load) {
    SourceSpec spec = sql_source(MEMORY, "select * from (values (1), (2), (3))");
    for (size_t row = 1; row <= 2; row++) {
        Collected got = {.refuse_at = row};
        collect(&got, &spec);
        cr_expect_eq(got.rows, row);
        expect_failure(&got, "refused by the sink", "refusal");
    }
}

Test(sqlite, a_missing_database_is_not_created) {
    /* This library caches odbc.ini, and leaks the cache if it is unloaded with the driver. */
    cr_assert_not_null(dlopen("libodbcinst.so.2", RTLD_NOW));
    Folder folder = folder_make();
    Buffer database = {0}, text = {0}, path = {0};
    buffer_format(&database, "%s/t.db", folder.path);
    buffer_format(&text, "[trees]\nDriver=SQLite3\nDatabase=%s\n", buffer_text(&database));
    folder_write(&folder, "odbc.ini", buffer_slice(&text), &path);
    setenv("ODBCINI", buffer_text(&path), 1);
    buffer_clear(&text);
    buffer_format(&text, "Driver={SQLite3};Database=%s", buffer_text(&database));
    const char *strings[] = {buffer_text(&text), "DSN=trees"};

    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        Collected got = load(strings[i], "select 1 a");
        cr_expect_neq(access(buffer_text(&database), F_OK), 0);
        expect_failure(&got, "file that exists", strings[i]);
    }
    folder_write(&folder, "t.db", SLICE(""), &path);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        Collected got = load(strings[i], "select 1 a");
        expect_table(&got, "a/1/", strings[i]);
    }
    buffer_free(&database);
    buffer_free(&text);
    buffer_free(&path);
    folder_remove(&folder);
}

Test(sqlite, a_missing_driver_is_named_without_the_password) {
    Collected got = load("Driver=NoSuchDriver;UID=u;PWD={fir;cone9}", "select 1");
    cr_expect_null(strstr(got.error.message, "cone9"));
    cr_expect_eq(got.error.line, 1);
    expect_failure(&got, "NoSuchDriver", "missing driver");
}
