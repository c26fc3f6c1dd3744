/* embed CONFIG < in > out
 *
 *     cc embed.c -o embed $(pkg-config --cflags --libs xmlenrich)
 */
#include <stdio.h>
#include <xmlenrich.h>

static bool write_out(void *file, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static void show(void *file, const xmlenrich_error *error) {
    fprintf(file, "%s:%zu: %s\n", *error->file ? error->file : "-", error->line, error->message);
}

int main(int argc, char **argv) {
    xmlenrich_error error = {.message = "usage: embed CONFIG < in > out"};
    xmlenrich_options *options = argc == 2 ? xmlenrich_options_new() : NULL;
    xmlenrich_stage *stage = NULL;
    if (options && xmlenrich_options_add_file(options, argv[1], &error)) {
        xmlenrich_options_on_warning(options, show, stderr);
        stage = xmlenrich_open(options, &error);
    }
    xmlenrich_options_free(options);

    xmlenrich_run *run = stage ? xmlenrich_run_new(stage, write_out, stdout, &error) : NULL;
    bool ok = run != NULL;
    char piece[1 << 16];
    for (size_t size; ok && (size = fread(piece, 1, sizeof piece, stdin));)
        ok = xmlenrich_feed(run, piece, size, &error);
    if (ok && xmlenrich_finish(run, &error))
        xmlenrich_warn_unmatched(stage);
    else
        show(stderr, &error);
    int status = !stage ? 2 : error.code || ferror(stdin) || fflush(stdout) ? 1 : 0;
    xmlenrich_run_free(run);
    xmlenrich_close(stage);
    return status;
}
