#include "fuzz_support.h"

#include "base/libxml.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "not so: %s\n", what);
    abort();
}

bool blames_input(const xmlenrich_error *error) {
    return error->code != XMLENRICH_OK && error->code != XMLENRICH_ERROR_MEMORY && *error->message;
}

const char *file_holding(Slice bytes) {
    static char path[32];
    static int file;
    if (!*path)
        snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
    require(ftruncate(file, 0) == 0 &&
                pwrite(file, bytes.data, bytes.size, 0) == (ssize_t)bytes.size,
            "the input is in a file");
    return path;
}

xmlenrich_stage *open_stage(const char *config, const char *const *options) {
    xmlenrich_options *all = xmlenrich_options_new();
    xmlenrich_options_add_text(all, config, "c.xml", NULL);
    for (; *options; options += 2)
        require(xmlenrich_options_set(all, options[0], options[1], NULL), options[0]);
    xmlenrich_error error = {0};
    xmlenrich_stage *stage = xmlenrich_open(all, &error);
    require(stage || blames_input(&error), "a refusal says why");
    xmlenrich_options_free(all);
    return stage;
}

static bool collect(void *buffer, const char *bytes, size_t size) {
    buffer_add(buffer, (Slice){bytes, size});
    return true;
}

bool enrich_in_pieces(xmlenrich_stage *stage, Slice document, size_t piece, Buffer *out) {
    xmlenrich_run *run = xmlenrich_run_new(stage, collect, out, NULL);
    out->size = 0;
    for (Slice bytes; (bytes = slice_head(document, piece)).size;
         document = slice_from(document, bytes.size))
        xmlenrich_feed(run, bytes.data, bytes.size, NULL);
    xmlenrich_error error = {0};
    bool accepted = xmlenrich_finish(run, &error);
    require(accepted || blames_input(&error), "a failure says why");
    xmlenrich_run_free(run);
    return accepted;
}

bool is_well_formed(Slice document) {
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    xmlDoc *tree = xmlReadMemory(document.data, (int)document.size, NULL, NULL, XML_PARSE_NONET);
    error_capture_end(&capture);
    xmlFreeDoc(tree);
    return tree != NULL;
}
