#include "collect.h"
#include "source/sql/connection_string.h"

#include <criterion/criterion.h>

static SqlSpec login(const char *string, const char *user, const char *password) {
    return (SqlSpec){
        .connection_string.text = string, .user.text = user, .password.text = password};
}

Test(login, connection_strings) {
    static const struct {
        const char *string, *user, *password, *sent;
    } cases[] = {
        {"DSN=x", NULL, NULL, "DSN=x;"},
        {"DSN=x;;\n  PWD={a; b}} };\n", NULL, NULL, "DSN=x;PWD={a; b}} };"},
        {"DSN=x", "a b", "plain", "DSN=x;UID=a b;PWD=plain;"},
        {"DSN=x;", "a;b", "c;d}e", "DSN=x;UID={a;b};PWD={c;d}}e};"},
        {"uid=old;DSN=x;Password={o;ld}", "new", "1+1", "DSN=x;UID=new;PWD={1+1};"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SqlSpec spec = login(cases[i].string, cases[i].user, cases[i].password);
        Buffer sent = {0};
        connection_string_add_whole(&sent, &spec);
        cr_expect_str_eq(buffer_text(&sent), cases[i].sent);
        buffer_free(&sent);
    }
}

Test(login, attributes) {
    Slice string = SLICE("PWD={;Driver=no}; driver = {SQL Server} ;Port=1");
    cr_expect(slice_is(connection_string_attribute(string, "Driver"), "SQL Server"));
    cr_expect(slice_is(connection_string_attribute(string, "PORT"), "1"));
    cr_expect_null(connection_string_attribute(string, "DSN").data);
}

Test(login, masking) {
    static const struct {
        const char *string, *password, *message, *shown;
    } cases[] = {
        {"DSN=x", "fir;cone9", "bad 'fir;cone9' for x", "bad '***' for x"},
        {"DSN=x", "fir;cone9", "no attribute cone9} after {fir", "no attribute ***} after {***"},
        {"DSN=x", "fir;cone9", "the first; then", "the first; then"},
        {"DSN=x", "longsecretword", "near 'longsecr...", "near '***..."},
        {"DSN=x", "!?", "not !?", "not ***"},
        {"DSN=x", "", "nothing to hide", "nothing to hide"},
        {"pwd={a}}b};DSN=x", NULL, "x: a}b or a}}b", "x: *** or ***"},
        {"PWD=fir;cone=9;Server=db", NULL, "db: unknown cone=9", "db: unknown ***"},
        {"PWD={fir;cone9;Server=db", NULL, "db: cone9", "db: ***"},
        {"pqopt={sslpassword=pine}", NULL, "bad key pine", "bad key ***"},
        {"ClientSecret=pine;UID=u", NULL, "u: pine", "u: ***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SqlSpec spec = login(cases[i].string, NULL, cases[i].password);
        Buffer shown = {0};
        connection_string_add_masked(&shown, slice_of(cases[i].message), &spec);
        cr_expect_str_eq(buffer_text(&shown), cases[i].shown, "case %zu: %s", i, shown.data);
        buffer_free(&shown);
    }
}

Test(login, database_files) {
    static const char *const cases[][2] = {
        {"Driver=SQLite3;Database=a/t.db", "a/t.db"},
        {"database=/t.db;driver=/lib/libsqlite3odbc.so", "/t.db"},
        {"Driver=SQLite3;Database=file:a%20b.db?mode=ro", "a b.db"},
        {"Driver=SQLite3;Database=file://localhost/a/t%2edb#x", "/a/t.db"},
        {"DSN=trees", "/a/trees.db"},
        {"DSN=trees;Database=other.db", "other.db"},
        {"Driver=SQLite3;Database=:memory:", ""},
        {"Driver=SQLite3;Database=file:t?mode=memory", ""},
        {"Driver=PostgreSQL Unicode;Database=t.db", ""},
        {NULL, ""},
    };
    Folder folder = folder_make();
    Buffer path = {0};
    folder_write(&folder, "odbc.ini", SLICE("[trees]\nDriver=SQLite3\nDatabase=/a/trees.db\n"),
                 &path);
    setenv("ODBCINI", buffer_text(&path), 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SqlSpec spec = login(cases[i][0], NULL, NULL);
        buffer_clear(&path);
        cr_expect_eq(connection_string_add_database_file(&path, &spec), *cases[i][1] != '\0',
                     "case %zu", i);
        cr_expect_str_eq(buffer_text(&path), cases[i][1]);
    }
    buffer_free(&path);
    folder_remove(&folder);
}

Test(login, identities) {
    static const char *const cases[][3] = {
        {"Driver=x;Server=db;Port=1;Database=a;UID=u;PWD=fir", NULL,
         "server=db;port=1;database=a;user=u;"},
        {"pwd={;Port=2};db=a;CONN_TIMEOUT=3;PORT=1;servername={db};uid=old", "u",
         "server=db;port=1;database=a;user=u;"},
        {"DSN=x;PWD={fir;Database=cone", NULL, "dsn=x;"},
        {"Server=u:fir@db", NULL, "server=db;"},
        {"pqopt={password='a\\' host=fir' host=db options='-c search_path=s,t -c a.b=c'}", NULL,
         "server=db;schema=s,t;"},
        {"DSN=x;ConnSettings={SET search_path TO s, t; SET a.key = 'fir'}", NULL,
         "dsn=x;schema=s, t;"},
        {"Driver=SQLite3;Database=/a/t.db;Timeout=5", NULL, "t.db"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SqlSpec spec = login(cases[i][0], cases[i][1], "pine");
        Buffer identity = {0};
        connection_string_add_identity(&identity, &spec);
        cr_expect_str_eq(buffer_text(&identity), cases[i][2], "%s", identity.data);
        buffer_free(&identity);
    }
}
