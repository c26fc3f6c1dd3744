#include "api/embedder.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static char folder[] = P_tmpdir "/xmlenrich-test-XXXXXX";

void enter_folder(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    put_file("t.csv", "id,name\n7,Oak\n8,Elm\n");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void leave_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void expect_shell(const char *command, const char *output) {
    char text[1024] = "";
    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
    cr_assert(pipe && fread(text, 1, sizeof text - 1, pipe) < sizeof text - 1);
    cr_expect_eq(pclose(pipe), 0, "%s", command);
    cr_expect_str_eq(text, output, "%s gave %s", command, text);
}

xmlenrich_stage *open_table(const char *table, const char *const *settings,
                            xmlenrich_error *error) {
    xmlenrich_options *options = xmlenrich_options_new();
    bool ok = xmlenrich_options_add_table(options, table, "//k", error);
    for (; ok && *settings; settings += 2)
        ok = xmlenrich_options_set_lookup(options, settings[0], settings[1], error);
    xmlenrich_stage *stage = ok ? xmlenrich_open(options, error) : NULL;
    xmlenrich_options_free(options);
    return stage;
}

void note(Notes *notes, const char *format, ...) {
    size_t size = strlen(notes->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notes->text + size, sizeof notes->text - size, format, arguments);
    va_end(arguments);
}

bool note_key(void *notes, const xmlenrich_key *key) {
    note(notes, "%s %s %s:%zu", key->is_hit ? "hit" : "miss", key->lookup,
         key->url ? key->url : key->document, key->line);
    for (size_t i = 0; i < key->part_count; i++)
        note(notes, " [%s]", key->parts[i]);
    for (size_t i = 0; i < key->value_count; i++)
        note(notes, " %s=%s", key->names[i], key->values[i]);
    note(notes, "\n");
    return true;
}

bool note_bytes(void *notes, const char *bytes, size_t size) {
    note(notes, "%.*s", (int)size, bytes);
    return true;
}
