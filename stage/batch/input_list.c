#include "batch/input_list.h"

#include "batch/walk.h"
#include "io/input.h"
#include "io/path.h"

#include <unistd.h>

enum { MAX_MEASURED = 1000 };

const char *input_name(const char *path) {
    return path_is_standard(path) ? "<stdin>" : path;
}

bool input_stat(const char *path, struct stat *file) {
    return (path_is_standard(path) ? fstat(STDIN_FILENO, file) : stat(path, file)) == 0;
}

static bool add_folder(InputList *list, const BatchSettings *settings, const char *path,
                       const struct stat *folder, Error *error) {
    struct stat output;
    if (settings->folder && stat(settings->folder, &output) == 0 && is_same_file(folder, &output))
        return FAIL_CONFIG(error, (Place){.file = path},
                           "this is also the output folder; --in-place replaces files");
    list->folders++;
    return walk_folder(list, settings, path) || FAIL_MEMORY(error);
}

static bool add(InputList *list, const BatchSettings *settings, const char *path, Error *error) {
    struct stat file;
    if (!path_is_standard(path) && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return add_folder(list, settings, path, &file, error);
    const char *name = path_name(path);
    if (walk_is_own_file(name)) {
        list->skipped++;
        return true;
    }
    InputEntry entry = {.path = path, .below = (unsigned)(name - path)};
    return VECTOR_ADD(list->entries, entry) || FAIL_MEMORY(error);
}

static bool read_names(Buffer *names, const char *path, Error *error) {
    Input *input = input_new(-1);
    if (!input)
        return FAIL_MEMORY(error);
    input_open(input, path_is_standard(path) ? NULL : path, false);
    while (input_next(input))
        buffer_add(names, input->piece);
    bool ok = !input->problem;
    if (!ok)
        error_set(error, XMLENRICH_ERROR_CONFIG, (Place){.file = input_name(path)},
                  "cannot read: %s", input->problem);
    input_close(input);
    input_free(input);
    return ok;
}

static bool add_listed(InputList *list, const BatchSettings *settings, Error *error) {
    Buffer *names = &list->names;
    if (!read_names(names, settings->files_from, error))
        return false;
    char ending = names->size && memchr(names->data, '\0', names->size) ? '\0' : '\n';
    buffer_add_byte(names, ending);
    if (names->failed)
        return FAIL_MEMORY(error);
    for (char *name = names->data, *last = name + names->size, *end; name < last; name = end + 1) {
        end = rawmemchr(name, ending);
        *end = '\0';
        if (ending == '\n' && end > name && end[-1] == '\r')
            end[-1] = '\0';
        /* In a list, "-" is a file like any other. */
        if (*name && !add(list, settings, path_is_standard(name) ? "./-" : name, error))
            return false;
    }
    return true;
}

bool input_list_gather(InputList *list, const BatchSettings *settings, Error *error) {
    *list = (InputList){0};
    FOR_EACH (path, settings->inputs)
        if (!add(list, settings, *path, error))
            return false;
    if (settings->files_from && !add_listed(list, settings, error))
        return false;
    if (settings->includes.count && list->folders == 0)
        return FAIL_CONFIG(error, NOWHERE,
                           "--include applies only to folders, and no INPUT is one");
    return true;
}

void input_list_free(InputList *list) {
    free(list->entries.items);
    buffer_free(&list->names);
    arena_free(&list->paths);
}

size_t input_list_bytes(const InputList *list) {
    if (list->entries.count > MAX_MEASURED)
        return 0;
    size_t bytes = 0;
    FOR_EACH (entry, list->entries) {
        struct stat file;
        if (!input_stat(entry->path, &file) || !S_ISREG(file.st_mode))
            return 0;
        bytes += (size_t)file.st_size;
    }
    return bytes;
}
