/* Eight threads share a stage, in every way that it can be used, while another reloads it.
 * It has no test framework, so that it can run under ThreadSanitizer. */
#include <libxml/parser.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xmlenrich.h>

enum { THREADS = 8, RELOADS = 60 };

static const char config[] = "<component name='trees'><keyColumn type='number'>id</keyColumn>"
                             "<targetElement>//k</targetElement></component>";
static const char document[] = "<d><k>7</k><k>9</k><k>8</k></d>";

static xmlenrich_stage *stage;
static atomic_int rounds, faults;
static atomic_bool done;

static bool give_rows(void *context, xmlenrich_rows *rows) {
    char version[16];
    snprintf(version, sizeof version, "%d", ++*(int *)context);
    return xmlenrich_add_row(rows, (const char *[]){"id", "v"}, 2) &&
           xmlenrich_add_row(rows, (const char *[]){"7", version}, 2) &&
           xmlenrich_add_row(rows, (const char *[]){"8", version}, 2);
}

/* Both keys of a document must get one version of the table, no older than `*seen`. */
static void check(const char *output, long *seen) {
    const char *first = output ? strstr(output, "v=\"") : NULL;
    const char *second = first ? strstr(first + 1, "v=\"") : NULL;
    long version = second ? strtol(first + 3, NULL, 10) : -1;
    faults += version < *seen || !second || version != strtol(second + 3, NULL, 10);
    *seen = version;
}

static bool append(void *context, const char *bytes, size_t size) {
    strncat(context, bytes, size);
    return true;
}

static void take_value(void *context, const char *name, const char *value, size_t size) {
    *(bool *)context = strcmp(name, "v") == 0 && size && *value != '0';
}

static void use_tree(long *seen) {
    xmlDoc *tree = xmlReadDoc(BAD_CAST document, NULL, NULL, 0);
    xmlChar *text = NULL;
    int size;
    if (xmlenrich_enrich_tree(stage, tree, NULL))
        xmlDocDumpMemory(tree, &text, &size);
    check((const char *)text, seen);
    xmlFree(text);
    xmlFreeDoc(tree);
}

static void *work(void *unused) {
    char output[200];
    xmlenrich_run *run = xmlenrich_run_new(stage, append, output, NULL);
    for (long seen = 1; !done; rounds++) {
        *output = '\0';
        for (const char *at = document; *at; at++)
            xmlenrich_feed(run, at, 1, NULL);
        check(xmlenrich_finish(run, NULL) ? output : NULL, &seen);
        char *whole = xmlenrich_enrich(stage, document, strlen(document), NULL, NULL);
        check(whole, &seen);
        free(whole);
        use_tree(&seen);
        bool found = false;
        xmlenrich_get(stage, NULL, (const char *[]){"007"}, 1, take_value, &found, NULL);
        char *statistics = xmlenrich_statistics(stage, NULL);
        faults += !found || !statistics;
        free(statistics);
        xmlenrich_warn_unmatched(stage);
    }
    xmlenrich_run_free(run);
    return unused;
}

int main(void) {
    int version = 0;
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_text(options, config, NULL, NULL);
    xmlenrich_options_set(options, "explain-misses", "true", NULL);
    xmlenrich_options_on_rows(options, "trees", give_rows, &version, NULL);
    stage = xmlenrich_open(options, NULL);
    xmlenrich_options_free(options);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        if (!stage || pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 2;
    for (int i = 0; i < RELOADS; i++) {
        for (int before = rounds; rounds < before + THREADS;)
            sched_yield();
        faults += !xmlenrich_reload(stage, NULL);
    }
    done = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    xmlenrich_close(stage);
    printf("%d rounds, %d versions, %d faults\n", rounds, version, faults);
    return faults || version != RELOADS + 1;
}
