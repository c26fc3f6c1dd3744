/* folder TABLE XPATH INPUT OUTPUT-FOLDER: enriches a file or a folder, and lists what missed. */
#include <stdio.h>
#include <xmlenrich.h>

static bool show_miss(void *file, const xmlenrich_key *key) {
    return fprintf(file, "%s:%zu: no row for %s\n", key->document, key->line, key->parts[0]) > 0;
}

int main(int argc, char **argv) {
    xmlenrich_error error = {.message = "usage: folder TABLE XPATH INPUT OUTPUT-FOLDER"};
    xmlenrich_options *options = argc == 5 ? xmlenrich_options_new() : NULL;
    xmlenrich_stage *stage = NULL;
    if (options && xmlenrich_options_add_table(options, argv[1], argv[2], &error))
        stage = xmlenrich_open(options, &error);
    xmlenrich_options_free(options);

    xmlenrich_batch *batch = stage ? xmlenrich_batch_new(stage, &error) : NULL;
    if (batch)
        xmlenrich_batch_on_keys(batch, NULL, show_miss, stdout);
    bool ok = batch && xmlenrich_batch_set(batch, "input", argv[3], &error) &&
              xmlenrich_batch_set(batch, "output-dir", argv[4], &error) &&
              xmlenrich_batch_run(batch, &error);
    if (!ok)
        fprintf(stderr, "%s%s%s\n", error.file, *error.file ? ": " : "", error.message);
    xmlenrich_batch_free(batch);
    xmlenrich_close(stage);
    return !ok;
}
