/* ODBC through SQLite's driver, which has only the narrow calls. */
#include "asking.h"
#include "collect.h"
#include "source/sql/connection.h"
#include "source/sql/value.h"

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
        {"/* it's; {a} */ select 19.95 a, -- \"why?\n '{b}' b; -- c; d", "a|b/19.95|{b}/"},
        {"select '--' a, '/*' b, 1/**/c /* open", "a|b|c/--|/*|1/"},
        {"select 1 [it's], 2 `a\"``;`, '{c}' c", "it's|a\"`;|c/1|2|{c}/"},
    };
    use_german_locale();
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
        Collected got = load(MEMORY, cases[i][0]);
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

#define UNTYPED "with t(k, v) as (values (7, 'a'), (2.5, 'b'), ('8', 'c'), (1e20, 'd')) "

Test(sqlite, keys) {
    static const KeyCase cases[] = {
        {NUMBER_KEY, UNTYPED "select v from t where k = ?", "07.0", .value = "a"},
        {NUMBER_KEY, UNTYPED "select v from t where k = ?", "2.50", .value = "b"},
        {NUMBER_KEY, UNTYPED "select v from t where k = ?", "8", .value = "c"},
        {NUMBER_KEY, UNTYPED "select v from t where k = ?", "100000000000000000001", .value = NULL},
        {NUMBER_KEY, UNTYPED "select count(*) v from t where k = ?", "8", .value = "1"},
        {NUMBER_KEY, UNTYPED "select max(v) v from t where k==/**/?and 1", "7", .value = "a"},
        {NUMBER_KEY, "select count(*) v from (values (7), ('7')) where column1 = ?", "7",
         .value = "2"},
        {NUMBER_KEY, UNTYPED "select v from t where k = ? + 1", "6", .value = "a"},
        {NUMBER_KEY, UNTYPED "select v from t where k = ?1", "8", .value = "c"},
        {NUMBER_KEY, UNTYPED "select v from t where k is ?", "8", .value = "c"},
        {NUMBER_KEY, UNTYPED "select v from t where k in (abs(1), ?, 2)", "8", .value = "c"},
        {NUMBER_KEY, UNTYPED "select v from t where k <= ?", "1", .value = NULL},
        {"", "select /* it's? */ '{' || ? v -- why?; \"", "a", .value = "{a"},
    };
    use_german_locale();
    expect_key_cases(MEMORY, cases, COUNT_OF(cases));
}

#define ENDLESS "with recursive r(i) as (select 1 union all select i + 1 from r) "

Test(sqlite, timeouts) {
    expect_load_timeout(MEMORY, ENDLESS "select count(*) from r");
    Job job;
    cr_assert(asking_open(&job, MEMORY, ONE_SECOND NUMBER_KEY,
                          ENDLESS "select i v from r where i = ? limit 1"));
    expect_answer(&job, "5", "5");
    expect_no_answer(&job, "0", "queryTimeout of 1 s");
    expect_answer(&job, "6", "6");
    job_close(&job);
}

Test(sqlite, a_wait_for_a_lock_times_out) {
    Folder folder = folder_make();
    Buffer path = {0}, string = {0};
    folder_write(&folder, "t.db", SLICE(""), &path);
    buffer_format(&string, "Driver=SQLite3;Database=%s", buffer_text(&path));
    SourceSpec spec = sql_source(buffer_text(&string), "");
    Job job;
    cr_assert(asking_open(&job, string.data, ONE_SECOND,
                          "select name v from sqlite_master where name = ?"));
    expect_answer(&job, "a", NULL);
    Error error;
    Connection holder;
    cr_assert(connection_open(&holder, &spec.sql, &error), "%s", error.message);
    cr_assert_neq(connection_execute(&holder, holder.statement, "begin exclusive"), SQL_ERROR);
    expect_no_answer(&job, "a", "queryTimeout of 1 s");
    expect_load_timeout(string.data, "select * from sqlite_master");
    connection_close(&holder);
    expect_answer(&job, "a", NULL);
    job_close(&job);
    buffer_free(&path);
    buffer_free(&string);
    folder_remove(&folder);
}

Test(sqlite, labels_of_any_size) {
    for (size_t size = 120; size < 270; size++) {
        Buffer label = {0}, query = {0};
        add_repeated(&label, "a", size);
        buffer_format(&query, "select 1 %s", buffer_text(&label));
        buffer_add_text(&label, "/1/");
        Collected got = load(MEMORY, buffer_text(&query));
        expect_table(&got, buffer_text(&label), "long label");
        buffer_free(&label);
        buffer_free(&query);
    }
}

Test(sqlite, keys_share_a_transaction_that_does_not_outlast_them) {
    Folder folder = folder_make();
    Buffer path = {0}, string = {0}, document = {0}, expected = {0};
    folder_write(&folder, "t.db", SLICE(""), &path);
    buffer_format(&string, "Driver=SQLite3;Timeout=100;Database=%s", buffer_text(&path));
    sql_run(buffer_text(&string), "create table t as select 1 n");
    Job job;
    cr_assert(asking_open(&job, string.data, NUMBER_KEY,
                          "select abs(-9223372036854775807 - (k = 666)) % 1 + k * n v "
                          "from t, (select ? k) where k % 3 or k = 666"));
    for (size_t factor = 1; factor < 3; factor++) {
        document.size = expected.size = 0;
        for (size_t i = 0; i < 400; i++) {
            size_t key = i + 1;
            buffer_format(&document, "%s<k>%zu</k><k/>", i ? "" : "<d>", key);
            buffer_add_text(&expected, i ? "<k" : "<d><k");
            if (key % 3)
                buffer_format(&expected, " v=\"%zu\"", key * factor);
            buffer_format(&expected, ">%zu</k><k/>", key);
        }
        buffer_add_text(&document, "</d>");
        buffer_add_text(&expected, "</d>");
        cr_assert(job_run(&job, buffer_slice(&document), SIZE_MAX), "%s", job.error.message);
        cr_expect_str_eq(buffer_text(&job.output), buffer_text(&expected));
        sql_run(string.data, "update t set n = n + 1");
    }
    cr_expect(!job_run(&job, SLICE("<d><k>1</k>\n<k>2</k>\n<k>666</k>\n<k>5</k></d>"), SIZE_MAX));
    cr_expect_eq(job.error.line, 3, "%s", job.error.message);
    sql_run(string.data, "drop table t");
    job_close(&job);
    buffer_free(&path);
    buffer_free(&string);
    buffer_free(&document);
    buffer_free(&expected);
    folder_remove(&folder);
}
