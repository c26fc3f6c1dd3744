#include "collect.h"
#include "source/login.h"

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
        login_add_string(&sent, &spec);
        cr_expect_str_eq(buffer_text(&sent), cases[i].sent);
        buffer_free(&sent);
    }
}

Test(login, attributes) {
    Slice string = SLICE("PWD={;Driver=no}; driver = {SQL Server} ;Port=1");
    cr_expect(slice_is(login_attribute(string, "Driver"), "SQL Server"));
    cr_expect(slice_is(login_attribute(string, "PORT"), "1"));
    cr_expect_null(login_attribute(string, "DSN").data);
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
        login_add_masked(&shown, slice_of(cases[i].message), &spec);
        cr_expect_str_eq(buffer_text(&shown), cases[i].shown, "case %zu: %s", i, shown.data);
        buffer_free(&shown);
    }
}
