/* Resolving and normalising URLs. */
#include "base/url.h"

#include <criterion/criterion.h>

/* `expected` is NULL for an invalid URL, and "" for one that needs a base. */
static void expect_url(const char *base_text, const char *reference, const char *expected) {
    Url base, url;
    Buffer base_storage = {0}, storage = {0};
    if (base_text)
        cr_assert_eq(url_resolve(&base, &base_storage, slice_of(base_text), NULL), URL_VALID);
    UrlResult result = url_resolve(&url, &storage, slice_of(reference), base_text ? &base : NULL);
    if (!expected || !*expected)
        cr_expect_eq(result, expected ? URL_NEEDS_BASE : URL_INVALID, "%s", reference);
    else
        cr_expect(result == URL_VALID && slice_is(url.text, expected), "%s gives %.*s, not %s",
                  reference, SHOWN(url.text), expected);
    buffer_free(&base_storage);
    buffer_free(&storage);
}

Test(url, spellings_meet) {
    static const char *const cases[][2] = {
        {" HTTPS://Example.ORG:0443 ", "https://example.org/"},
        {"http://example.org:443?", "http://example.org:443/?"},
        {"http:\\\\/example.org\\a\\.\\b\\%2e%2E\\c?\\#top", "http://example.org/a/c?%5C"},
        {"ht\ttp://exam\nple.org/a\r/..", "http://example.org/"},
        {"http://BÜcher.%65xample。/", "http://xn--bcher-kva.example./"},
        {"http://faß.example", "http://xn--fa-hia.example/"},
        {"http://h/café/caf%c3%a9/%7E%2f%28 100%", "http://h/caf%C3%A9/caf%C3%A9/~%2F(%20100%25"},
        {"http://h/%%341", "http://h/%2541"},
        {"http://a@b:c:d@h:/", "http://a%40b:c%3Ad@h/"},
        {"http://:@0x7F.01.1./", "http://127.1.0.1/"},
        {"http://[0:0:1:0:0:0:1.2.3.4]:81", "http://[0:0:1::102:304]:81/"},
        {"MailTo:Ann@Example.org?subject=é#x", "mailto:Ann@Example.org?subject=%C3%A9"},
        {"git://Host:80/a/../b\\c", "git://Host:80/b%5Cc"},
        {"x:/a/..//b", "x:/.//b"},
        {"file://LOCALHOST/a", "file:///a"},
        {"file:a", "file:///a"},
        {"a/b", ""},
        {"//example.org/", ""},
        {"", ""},
        {"http://", NULL},
        {"http://a b/", NULL},
        {"http://a%2Fb/", NULL},
        {"http://h:65536/", NULL},
        {"http://h:x/", NULL},
        {"http://1.2.3.256/", NULL},
        {"http://a.1/", NULL},
        {"http://[::1/", NULL},
        {"http://\xFF/", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_url(NULL, cases[i][0], cases[i][1]);
}

Test(url, references_resolve) {
    static const char *const cases[][2] = {
        {"", "https://h/a/b?q"}, {"#top", "https://h/a/b?q"},   {"?r", "https://h/a/b?r"},
        {"c", "https://h/a/c"},  {".", "https://h/a/"},         {"../../../c/", "https://h/c/"},
        {"\\c", "https://h/c"},  {"//Other", "https://other/"}, {"https:c", "https://h/a/c"},
        {"http:c", "http://c/"}, {"./c:d", "https://h/a/c:d"},  {"//", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_url("https://h/a/b?q#f", cases[i][0], cases[i][1]);
    expect_url("mailto:a@b", "#f", "mailto:a@b");
    expect_url("mailto:a@b", "c", NULL);
    expect_url("x:/.//a", "/b", "x:/b");
}
