/* Lookups with no configuration, a document's facts, and its keys as callbacks. */
#include "api/embedder.h"

#include <stdio.h>
#include <unistd.h>

TestSuite(table_lookup, .init = enter_folder, .fini = leave_folder);

static void expect_result(xmlenrich_stage *stage, const char *document, const char *output) {
    cr_assert_not_null(stage);
    char *result = xmlenrich_enrich(stage, document, strlen(document), NULL, NULL);
    cr_expect_str_eq(result, output);
    free(result);
    xmlenrich_close(stage);
}

Test(table_lookup, settings_choose_the_key_and_the_values) {
    expect_result(open_table("t.csv", NO_SETTINGS, NULL), "<k>7</k>", "<k name=\"Oak\">7</k>");
    expect_result(
        open_table("t.csv",
                   SETTINGS("key", "name=@n", "values", "id=i", "default", "i=${x}", "set",
                            "ignoreCase=true", "no-header", "true", "no-header", "false"),
                   NULL),
        "<d><k n='elm'/><k n='x'/></d>", "<d><k i=\"8\" n='elm'/><k i=\"${x}\" n='x'/></d>");
}

static xmlenrich_stage *open_without_xpath(const char *setting) {
    xmlenrich_options *options = xmlenrich_options_new();
    cr_assert(xmlenrich_options_add_table(options, "t.csv", NULL, NULL) &&
              xmlenrich_options_set_lookup(options, "default", "name=?", NULL) &&
              xmlenrich_options_set_lookup(options, "set", setting, NULL));
    xmlenrich_stage *stage = xmlenrich_open(options, NULL);
    xmlenrich_options_free(options);
    return stage;
}

Test(table_lookup, the_root_is_no_target_of_a_lookup_without_an_xpath) {
    expect_result(open_without_xpath("ignoreCase=true"), "<k>7</k>", "<k>7</k>");
    expect_result(open_without_xpath("targetElement=//k"), "<d><k>7</k></d>",
                  "<d><k name=\"Oak\">7</k></d>");
}

Test(table_lookup, a_pipe_gives_both_its_labels_and_its_rows) {
    int ends[2];
    const char table[] = "a=b,name\n7,Oak\n";
    cr_assert(pipe(ends) == 0 && write(ends[1], table, strlen(table)) > 0 && close(ends[1]) == 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    int first_free = dup(0);
    close(first_free);
    expect_result(open_table(path, SETTINGS("key", "a=b"), NULL), "<k>7</k>",
                  "<k name=\"Oak\">7</k>");
    cr_expect(dup(0) == first_free && dup(0) == first_free + 1, "the copy is closed");
}

static bool give_heights(void *calls, xmlenrich_rows *rows) {
    ++*(int *)calls;
    return xmlenrich_add_row(rows, SETTINGS("height", "dc:tree"), 2) &&
           xmlenrich_add_row(rows, SETTINGS("30", "Oak"), 2);
}

Test(table_lookup, tables_rows_and_configurations_run_in_order) {
    int calls = 0;
    expect_shell("mkdir home; printf 'h,size\\n30,tall\\n' > home/s.csv", "");
    xmlenrich_options *options = xmlenrich_options_new();
    cr_assert(xmlenrich_options_set(options, "home", "home", NULL) &&
              xmlenrich_options_add_table(options, "t.csv", "//k", NULL) &&
              xmlenrich_options_add_table(options, NULL, "//k/@name", NULL) &&
              xmlenrich_options_set_lookup(options, "name", "heights", NULL) &&
              xmlenrich_options_set_lookup(options, "key", "dc:tree", NULL) &&
              xmlenrich_options_on_rows(options, "heights", give_heights, &calls, NULL) &&
              xmlenrich_options_add_text(options,
                                         "<component><fileName>s.csv</fileName><targetElement>"
                                         "//k/@height</targetElement><hasColumnLabels>true"
                                         "</hasColumnLabels></component>",
                                         NULL, NULL));
    for (int opened = 1; opened <= 2; opened++) {
        expect_result(xmlenrich_open(options, NULL), "<k>7</k>",
                      "<k size=\"tall\" height=\"30\" name=\"Oak\">7</k>");
        cr_expect_eq(calls, opened);
    }
    xmlenrich_options_free(options);
}

static void expect_refused(const char *table, const char *const *settings, const char *says) {
    xmlenrich_error error;
    cr_expect_null(open_table(table, settings, &error));
    cr_expect(strstr(error.message, says), "%s", error.message);
}

Test(table_lookup, messages_name_settings_and_quote_text_as_it_is) {
    put_file("t.xml", "<rows><row id='7'/></rows>\n");
    expect_refused("t.xml", NO_SETTINGS, "with the setting \"rows\" XPATH");
    expect_refused("t.csv", SETTINGS("where", "--where {rows} %s"),
                   "the setting \"where\" takes COLUMN=VALUE, or !=, <, <=, > or >= for the =, not "
                   "'--where {rows} %s'");
    expect_refused("t.csv", SETTINGS("vaules", "a"), "the nearest is 'values'");
    expect_refused("t.csv", SETTINGS("no-values", "yes"), "true or false");
    expect_refused(NULL, NO_SETTINGS, "the lookup 'table' has no table");
    xmlenrich_options *options = xmlenrich_options_new();
    cr_expect_not(xmlenrich_options_set_lookup(options, "key", "id", NULL));
    xmlenrich_options_free(options);
}

static bool enrich(xmlenrich_run *run, const char *document, xmlenrich_error *error) {
    xmlenrich_feed(run, document, strlen(document), NULL);
    return xmlenrich_finish(run, error);
}

Test(table_lookup, an_encoding_holds_for_one_document) {
    put_file("t.csv", "id,name\n\xC3\xA9,\xC3\xBC\n");
    xmlenrich_stage *stage = open_table("t.csv", NO_SETTINGS, NULL);
    Notes output = {0};
    xmlenrich_run *run = xmlenrich_run_new(stage, note_bytes, &output, NULL);
    cr_expect(xmlenrich_describe(run, "content-type", "text/xml; charset=utf-8", NULL) &&
              xmlenrich_describe(run, "encoding", "latin1", NULL) &&
              enrich(run, "<k>\xE9</k>", NULL));
    cr_expect_str_eq(output.text, "<k name=\"\xFC\">\xE9</k>");
    cr_expect_not(enrich(run, "<k>\xE9</k>", NULL));
    cr_expect(xmlenrich_describe(run, "encoding", "UTF-16", NULL) &&
              xmlenrich_describe(run, "encoding", "", NULL) &&
              xmlenrich_describe(run, "format", "", NULL) && enrich(run, "<k/>", NULL));
    cr_expect_not(xmlenrich_describe(run, "encoding", "no-such", NULL));
    xmlenrich_run_free(run);
    xmlenrich_close(stage);
}

static bool refuse_key(void *context, const xmlenrich_key *key) {
    (void)context, (void)key;
    return false;
}

Test(table_lookup, keys_come_with_their_parts_and_values) {
    put_file("t.csv", "a,b,v,empty,w\n],x,\"}\"\"\\\n\xE2\x80\xA8z\",,2\n");
    xmlenrich_stage *stage = open_table("t.csv", SETTINGS("key", "a=@a", "key", "b=@b"), NULL);
    Notes keys = {0};
    xmlenrich_run *run = xmlenrich_run_new(stage, note_bytes, &(Notes){0}, NULL);
    xmlenrich_run_on_keys(run, note_key, note_key, &keys);
    xmlenrich_begin(run, "d\"");
    cr_expect(enrich(run, "<d>\n<k a=']' b='x'/>\n<k a='\"' b='y'/></d>", NULL));
    cr_expect(xmlenrich_describe(run, "url", "https://h/", NULL) &&
              enrich(run, "<k a='1' b='2'/>", NULL));
    cr_expect_str_eq(keys.text, "hit t d\":2 []] [x] v=}\"\\\n\xE2\x80\xA8z w=2\n"
                                "miss t d\":3 [\"] [y]\nmiss t https://h/:1 [1] [2]\n");
    xmlenrich_error error;
    xmlenrich_run_on_keys(run, NULL, refuse_key, NULL);
    cr_expect(enrich(run, "<k a=']' b='x'/>", NULL));
    cr_expect(!enrich(run, "<k a='1' b='2'/>", &error) && error.code == XMLENRICH_ERROR_OUTPUT);
    xmlenrich_run_free(run);
    xmlenrich_close(stage);
}
