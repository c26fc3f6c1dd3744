/* Embedding the library: rows from a callback, libxml2 trees, and the host's global state. */
#include "base/dom.h"
#include "support/job.h"

#include <criterion/redirect.h>
#include <libxml/globals.h>
#include <libxml/parserInternals.h>
#include <locale.h>
#include <signal.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef struct {
    const char *cells[4][3]; /* a row ends at NULL, except for its second cell */
    bool whole;
    size_t calls;
} Rows;

static bool give_rows(void *context, xmlenrich_rows *sink) {
    Rows *rows = context;
    rows->calls++;
    for (size_t i = 0; i < COUNT_OF(rows->cells) && rows->cells[i][0]; i++)
        xmlenrich_add_row(sink, rows->cells[i], rows->cells[i][2] ? 3 : 2);
    return rows->whole;
}

static xmlenrich_stage *open_with(Rows *rows, const char *name, xmlenrich_error *error) {
    xmlenrich_options *options = xmlenrich_options_new();
    cr_assert(xmlenrich_options_add_text(
        options, "<component name='trees'><fileName>absent</fileName>" TARGET("//k") "</component>",
        NULL, NULL));
    cr_assert(xmlenrich_options_set(options, "limit", "cell=10", NULL));
    cr_assert(xmlenrich_options_on_rows(options, name, give_rows, rows, NULL));
    xmlenrich_stage *stage = xmlenrich_open(options, error);
    xmlenrich_options_free(options);
    return stage;
}

static void expect_enriched(xmlenrich_stage *stage, const char *document, const char *output) {
    char *result = xmlenrich_enrich(stage, document, strlen(document), NULL, NULL);
    cr_expect_str_eq(result, output);
    free(result);
}

Test(host_rows, they_replace_the_source_and_are_asked_for_again) {
    Rows rows = {{{"id", " name "}, {"7", "Oak"}, {"8", NULL}}, .whole = true};
    xmlenrich_stage *stage = open_with(&rows, "trees", NULL);
    expect_enriched(stage, "<d><k>7</k><k>8</k></d>", "<d><k name=\"Oak\">7</k><k>8</k></d>");
    rows.cells[1][1] = "Ash";
    cr_expect(xmlenrich_reload(stage, NULL));
    rows = (Rows){{{"id", "name"}, {"7", "Yew"}}, false, rows.calls};
    cr_expect_not(xmlenrich_reload(stage, NULL));
    expect_enriched(stage, "<k>7</k>", "<k name=\"Ash\">7</k>");
    cr_expect_eq(rows.calls, 3);
    xmlenrich_close(stage);
}

Test(host_rows, a_fault_fails_the_load_even_if_the_host_goes_on) {
    static struct {
        Rows rows;
        const char *name, *says;
    } cases[] = {{{{{"id", "name"}, {"7", "a", "b"}, {"8", "c"}}, .whole = true},
                  "trees",
                  "row 1 of 'trees' has 3 cells"},
                 {{{{"id", "name"}, {"7", "\xE9"}}, .whole = true}, "trees", "cell 2 is not UTF-8"},
                 {{{{"id", "name"}, {"7", "\x01"}}, .whole = true}, "trees", "row 1: "},
                 {{{{"id", "name"}, {"7", "far too long"}}, .whole = true}, "trees", "cell limit"},
                 {{{{"id", "name"}}, .whole = false}, "trees", "could not give all the rows"},
                 {{.whole = true}, "trees", "no column labels"},
                 {{.whole = true}, "tree", "no lookup is called that"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        xmlenrich_error error;
        cr_assert_null(open_with(&cases[i].rows, cases[i].name, &error));
        cr_expect(strstr(error.message, cases[i].says), "%s", error.message);
    }
}

Test(one_call, a_failure_gives_nothing_and_the_next_call_is_clean) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    size_t size = 1;
    cr_expect_null(xmlenrich_enrich(job.stage, "<d>\n<k>7</k>", 12, &size, &job.error));
    cr_expect(size == 0 && job.error.code == XMLENRICH_ERROR_DOCUMENT && job.error.line == 2);
    cr_expect_null(xmlenrich_enrich(job.stage, "", 0, NULL, NULL));
    expect_enriched(job.stage, "<k>8</k>", "<k name=\"Elm\">8</k>");
    job_close(&job);
}

static void expect_tree(xmlDoc *tree, const char *text) {
    xmlBuffer *buffer = xmlBufferCreate();
    xmlNodeDump(buffer, tree, xmlDocGetRootElement(tree), 0, 0);
    cr_expect_str_eq((const char *)xmlBufferContent(buffer), text);
    xmlBufferFree(buffer);
}

Test(tree, nodes_stay_and_a_failure_in_a_later_lookup_changes_nothing) {
    Job job;
    cr_assert(job_open(
        &job, (JobSpec){.config = "<components><component><rows>7,Oak\n8,Elm</rows>" TARGET(
                            "//k") "</component>"
                                   "<component><rows>Oak,hard</rows><onMiss>fail</"
                                   "onMiss><writeAs>children</writeAs>" TARGET(
                                       "//k/@column2") "</component></components>"}));
    xmlDoc *tree = xmlReadDoc(BAD_CAST "<d><k a='1'>8</k></d>", NULL, NULL, 0);
    xmlNode *key = xmlDocGetRootElement(tree)->children;
    key->_private = &job;
    cr_expect_not(xmlenrich_enrich_tree(job.stage, tree, &job.error));
    cr_expect_eq(job.error.code, XMLENRICH_ERROR_MISS);
    expect_tree(tree, "<d><k a=\"1\">8</k></d>");
    xmlNodeSetContent(key, BAD_CAST "7");
    cr_expect(xmlenrich_enrich_tree(job.stage, tree, NULL));
    expect_tree(tree, "<d><k column2=\"Oak\" a=\"1\">7<column2>hard</column2></k></d>");
    cr_expect(xmlDocGetRootElement(tree)->children == key && key->_private == &job);
    xmlFreeDoc(tree);
    tree = xmlNewDoc(NULL);
    cr_expect_not(xmlenrich_enrich_tree(job.stage, tree, &job.error));
    cr_expect(strstr(job.error.message, "no root element"));
    xmlFreeDoc(tree);
    job_close(&job);
}

Test(tree, an_indented_fragment_replaces_its_like_and_other_nodes_stay) {
    Job job;
    cr_assert(job_open(
        &job, (JobSpec){"id,name\n7,<Oak>\n7,Elm\n",
                        .lookup = TARGET(
                            "//k") "<writeAs indent='true'>siblings</writeAs>"
                                   "<onMultiple>all</onMultiple><onExisting>replace</onExisting>"
                                   "<fragment><n xmlns='u'><v>{name}</v></n></fragment>"}));
    xmlDoc *tree =
        xmlReadDoc(BAD_CAST "<d>\n <k>7</k>\n <n xmlns='u'>old</n>\n <z/>\n</d>", NULL, NULL, 0);
    xmlNode *root = xmlDocGetRootElement(tree), *last = xmlLastElementChild(root);
    last->_private = &job;
    for (int call = 0; call < 2; call++) {
        cr_assert(xmlenrich_enrich_tree(job.stage, tree, &job.error), "%s", job.error.message);
        expect_tree(tree, "<d>\n <k>7</k>\n <n xmlns=\"u\">\n  <v>&lt;Oak&gt;</v>\n </n>"
                          "\n <n xmlns=\"u\">\n  <v>Elm</v>\n </n>\n <z/>\n</d>");
    }
    cr_expect_eq(xmlLastElementChild(root)->_private, &job);
    const xmlNode *inner = xmlFirstElementChild(xmlPreviousElementSibling(last));
    cr_expect(inner->ns && xmlStrEqual(inner->ns->href, BAD_CAST "u"));
    xmlFreeDoc(tree);
    job_close(&job);
}

Test(tree, a_second_call_adds_nothing_however_the_host_saves) {
    Job job;
    cr_assert(job_open(
        &job, (JobSpec){.table = "id,name\n8,Frêne\n",
                        .lookup = "<writeAs valueAttribute='v'>siblings</writeAs>" TARGET("//k")}));
    xmlDoc *tree = xmlReadDoc(BAD_CAST "<d><k>8</k></d>", NULL, NULL, 0);
    xmlSaveNoEmptyTags = 1;
    for (int call = 0; call < 2; call++)
        cr_expect(xmlenrich_enrich_tree(job.stage, tree, NULL));
    cr_expect_eq(xmlChildElementCount(xmlDocGetRootElement(tree)), 2);
    cr_expect(xmlSaveNoEmptyTags == 1 && !tree->encoding);
    xmlFreeDoc(tree);
    job_close(&job);
}

Test(tree, an_attribute_with_its_prefix_in_its_name_is_replaced) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){.lookup = "<metadataMap><map from='name' to='xml:lang'/>"
                                                 "</metadataMap>" TARGET("//k")}));
    xmlDoc *tree = xmlReadDoc(BAD_CAST "<k>7</k>", NULL, NULL, 0);
    xmlNewProp(xmlDocGetRootElement(tree), BAD_CAST "xml:lang", BAD_CAST "en");
    cr_expect(xmlenrich_enrich_tree(job.stage, tree, NULL));
    expect_tree(tree, "<k xml:lang=\"Oak\">7</k>");
    xmlFreeDoc(tree);
    job_close(&job);
}

Test(tree, tags_in_unescaped_text_do_not_send_an_edit_astray) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){0}));
    xmlDoc *tree = xmlReadDoc(BAD_CAST "<d>&lt;br/><k>7</k><z>8</z></d>", NULL, NULL, 0);
    xmlDocGetRootElement(tree)->children->name = xmlStringTextNoenc;
    cr_expect_not(xmlenrich_enrich_tree(job.stage, tree, &job.error));
    cr_expect(strstr(job.error.message, "markup in a node"));
    expect_tree(tree, "<d><br/><k>7</k><z>8</z></d>");
    xmlFreeDoc(tree);
    job_close(&job);
}

static size_t host_calls;

#if LIBXML_VERSION >= 21200
static void count_error(void *context, const xmlError *error) {
#else
static void count_error(void *context, xmlError *error) {
#endif
    (void)context, (void)error;
    host_calls++;
}

static void count_message(void *context, const char *format, ...) {
    (void)context, (void)format;
    host_calls++;
}

static void work_and_fail(void) {
    static const char *const documents[] = {
        "<d><p:k/><k xml:space='x'>7</k></d>", "<d>&x;</d>",
        "<!DOCTYPE d [<!ATTLIST d a ID 'x'><!ATTLIST d a ID 'y'>]><d/>",
        "<?xml version='1.1' encoding='nothing'?><d/>", "<d>\xFF"};
    Job job;
    cr_assert_not(job_open(&job, (JobSpec){.config = "<component><"}));
    job_close(&job);
    cr_assert(job_open(&job, (JobSpec){.lookup = TARGET("//k[last()]")}));
    size_t accepted = 0;
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        accepted += job_run(&job, slice_of(documents[i]), SIZE_MAX);
    cr_expect_eq(accepted, 2);
    xmlenrich_warn_unmatched(job.stage);
    job_close(&job);
}

Test(guest, it_prints_nothing) {
    cr_redirect_stdout();
    cr_redirect_stderr();
    work_and_fail();
    fflush(NULL);
    cr_expect_stdout_eq_str("");
    cr_expect_stderr_eq_str("");
}

Test(guest, handlers_locale_and_signals_stay_the_hosts) {
    struct sigaction before[NSIG] = {0}, after[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    cr_assert(setlocale(LC_ALL, "C.UTF-8"));
    xmlSetStructuredErrorFunc(&host_calls, count_error);
    xmlSetGenericErrorFunc(&host_calls, count_message);
    work_and_fail();
    cr_expect_eq(host_calls, 0);
    cr_expect(xmlStructuredError == count_error && xmlStructuredErrorContext == &host_calls);
    cr_expect(xmlGenericError == count_message && xmlGenericErrorContext == &host_calls);
    cr_expect_str_eq(setlocale(LC_ALL, NULL), "C.UTF-8");
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, NULL, &after[number]);
        cr_expect(after[number].sa_handler == before[number].sa_handler, "signal %d", number);
    }
}
