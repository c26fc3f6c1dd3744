#include "support/generate.h"
#include "support/job.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>

static const char table[] = "id,NEW\n7,a\n8,b\n77,c\n78,d\n";

static void strip_edits(Slice text, Buffer *out) {
    for (const char *at; (at = slice_find(text, SLICE(" NEW=\"")));) {
        buffer_add(out, slice_between(text.data, at));
        text = slice_between(at + strlen(" NEW=\"a\""), slice_end(text));
    }
    buffer_add(out, text);
}

static void open_job(Job *job, const char *xpath, const char *engine) {
    Buffer lookup = {0};
    buffer_format(&lookup,
                  TARGET("%s") "<namespace prefix='q' uri='urn:1'/><onExisting>fail</onExisting>",
                  xpath);
    JobSpec spec = {table, buffer_text(&lookup), .options = {"engine", engine}};
    cr_assert(job_open(job, spec), "%s", job->error.message);
    buffer_free(&lookup);
}

/* Returns whether there was an edit. */
static bool compare_engines(Dice *dice, Job *fast, Job *tree, const char *xpath, Buffer *document) {
    bool ok = job_run(tree, buffer_slice(document), SIZE_MAX);
    cr_assert(ok || strstr(tree->error.message, "two keys"), "%s: %s", tree->error.message,
              buffer_text(document));
    cr_assert_eq(job_run(fast, buffer_slice(document), 1 + roll(dice, 60)), ok, "%s on %s: %s",
                 xpath, buffer_text(document), fast->error.message);
    if (!ok)
        return false;
    cr_assert_str_eq(buffer_text(&fast->output), buffer_text(&tree->output), "%s:\n%s\n%s", xpath,
                     buffer_text(&fast->output), buffer_text(&tree->output));
    Buffer stripped = {0};
    strip_edits(buffer_slice(&fast->output), &stripped);
    cr_assert_str_eq(buffer_text(&stripped), buffer_text(document));
    buffer_free(&stripped);
    return fast->output.size != document->size;
}

static void check_engines(bool streams) {
    enum { PATHS = 500, DOCUMENTS = 12 };
    Dice dice = {{1, 2, streams}};
    Buffer xpath = {0}, document = {0};
    size_t edited = 0;
    for (unsigned round = 0; round < PATHS; round++) {
        buffer_clear(&xpath);
        generate_xpath(&dice, round % 4, streams, &xpath);
        Job fast, tree;
        open_job(&fast, buffer_text(&xpath), PICK(&dice, "auto", "libxml2"));
        open_job(&tree, buffer_text(&xpath), "tree");
        char *statistics = xmlenrich_statistics(fast.stage, NULL);
        cr_assert(!streams || strstr(statistics, "\"streams\": true"), "%s", statistics);
        free(statistics);
        for (size_t i = 0; i < DOCUMENTS; i++) {
            buffer_clear(&document);
            generate_document(&dice, round % 4, &document);
            edited += compare_engines(&dice, &fast, &tree, buffer_text(&xpath), &document);
        }
        job_close(&fast);
        job_close(&tree);
    }
    cr_expect_gt(edited, PATHS * DOCUMENTS / 10);
    buffer_free(&xpath);
    buffer_free(&document);
}

Test(only_the_edit, streaming_equals_the_tree_and_only_adds) {
    check_engines(true);
}

Test(only_the_edit, small_trees_equal_the_whole_one) {
    check_engines(false);
}

static double evaluate(Slice document, const char *xpath) {
    xmlDoc *tree = xmlReadMemory(document.data, (int)document.size, NULL, NULL, XML_PARSE_NOCDATA);
    cr_assert_not_null(tree);
    xmlXPathContext *context = xmlXPathNewContext(tree);
    context->node = (xmlNode *)tree;
    xmlXPathObject *result = xmlXPathEval(BAD_CAST xpath, context);
    cr_assert_not_null(result, "%s", xpath);
    double number = result->floatval;
    xmlXPathFreeObject(result);
    xmlXPathFreeContext(context);
    xmlFreeDoc(tree);
    return number;
}

/* Both engines share a reader and an XPath parser, so they are also compared with plain libxml2. */
Test(only_the_edit, the_same_nodes_as_libxml2_selects) {
    Dice dice = {{3, 4, 5}};
    Buffer xpath = {0}, document = {0}, count = {0};
    for (size_t round = 0; round < 1500; round++) {
        xpath.size = document.size = count.size = 0;
        generate_xpath(&dice, 0, round % 2, &xpath);
        generate_document(&dice, 0, &document);
        buffer_format(&count,
                      "count((%s)[contains('|7|8|77|78|', concat('|', normalize-space(), '|'))])",
                      buffer_text(&xpath));
        Job job;
        open_job(&job, buffer_text(&xpath), "auto");
        if (job_run(&job, buffer_slice(&document), SIZE_MAX))
            cr_assert_eq(evaluate(buffer_slice(&job.output), "count(//@NEW)"),
                         evaluate(buffer_slice(&document), buffer_text(&count)), "%s: %s",
                         buffer_text(&xpath), buffer_text(&job.output));
        else
            cr_assert(strstr(job.error.message, "two keys"), "%s", job.error.message);
        job_close(&job);
    }
    buffer_free(&xpath);
    buffer_free(&document);
    buffer_free(&count);
}
