#include "support/job.h"
#include "table/file/key_characters.h"
#include "table/file/manifest.h"

static bool unicode_fits(const char *text, bool ignore_case) {
    KeySpec key = {.ignore_case.value = ignore_case};
    LookupSpec lookup = {.keys = {&key, 1, 1}, .match = &exact_index};
    json_t *manifest = json_loads(text, 0, NULL);
    cr_assert(manifest);
    bool fits = key_characters_check(manifest, &lookup, &(Error){0});
    json_decref(manifest);
    return fits;
}

Test(manifest, another_unicode_is_refused_only_where_it_matters) {
    cr_expect(unicode_fits("{\"unicode\":\"99.0\",\"unicodeNeeded\":\"1.1\"}", true));
    cr_expect_not(unicode_fits("{\"unicode\":\"99.0\",\"unicodeNeeded\":\"98.0\"}", false));
    /* The code points are an emoji, a capital letter of Adlam, and a combining mark. */
    cr_expect(unicode_fits("{\"unassigned\":[127794]}", true));
    cr_expect(unicode_fits("{\"unassigned\":[125184]}", false));
    cr_expect_not(unicode_fits("{\"unassigned\":[125184]}", true));
    cr_expect_not(unicode_fits("{\"unassigned\":[6832]}", false));
}

Test(manifest, records_the_unicode_that_keys_need) {
    KeySpec key = {0};
    LookupSpec lookup = {.keys = {&key, 1, 1}, .match = &exact_index};
    KeyCharacters characters = {0};
    json_t *manifest = json_object();
    /* A mark of Unicode 7, an emoji of Unicode 11, and a code point that is unassigned. */
    cr_assert(key_characters_add(&characters, SLICE("a\u1AB0\U0001F970\U00050000")));
    cr_assert(key_characters_describe(&characters, &lookup, manifest));
    cr_expect_str_eq(json_string_value(json_object_get(manifest, "unicodeNeeded")), "7.0");
    const json_t *unassigned = json_object_get(manifest, "unassigned");
    cr_expect_eq(json_array_size(unassigned), 1);
    cr_expect_eq(json_integer_value(json_array_get(unassigned, 0)), 0x50000);
    cr_expect(key_characters_check(manifest, &lookup, &(Error){0}));
    key_characters_free(&characters);
    json_decref(manifest);
}

Test(manifest, an_unknown_search_is_refused) {
    LookupSpec lookup = {.match = &exact_index};
    Error error = {0};
    json_t *manifest = manifest_new(&lookup, &error);
    cr_expect(manifest_check(manifest, 2, &lookup, &error));
    json_object_set_new(manifest, "search", json_string("nearest"));
    cr_expect_not(manifest_check(manifest, 2, &lookup, &error));
    cr_expect(strstr(error.message, "the search 'nearest'"));
    json_decref(manifest);
}
