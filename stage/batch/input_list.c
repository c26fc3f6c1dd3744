#include "batch/input_list.h"

#include "batch/container/container.h"
#include "batch/resume.h"
#include "document/sniff.h"
#include "io/path.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

enum { MAX_MEASURED = 1000 }; /* the most files that input_list_bytes will stat */

const char *input_name(const char *path) {
    return path_is_standard(path) ? "<stdin>" : path;
}

bool input_stat(const char *path, struct stat *file) {
    return (path_is_standard(path) ? fstat(STDIN_FILENO, file) : stat(path, file)) == 0;
}

/* ---- Walking a folder ---- */

typedef struct {
    InputList *list;
    const BatchSettings *settings;
    Input *input;   /* for looking into a file whose name does not tell what it is */
    unsigned below; /* InputEntry.below for the files that are found */
    bool has_output;
    struct stat output; /* the output folder, if `has_output` */
} FolderWalk;

/* A folder being walked, and those that led to it. */
typedef struct OpenFolder {
    struct stat folder;
    const struct OpenFolder *parent;
    Readers readers; /* who can get here from the first folder */
} OpenFolder;

/* Whether a file of this name is one that a batch leaves beside its outputs, and so no document. */
static bool is_own_file(const char *name) {
    return atomic_file_has_name(name) || strcmp(name, RESUME_RECORD_NAME) == 0;
}

static bool matches_a_glob(const FolderWalk *walk, const char *path) {
    const char *name = path_name(path);
    FOR_EACH (glob, walk->settings->includes)
        if (fnmatch(*glob, strchr(*glob, '/') ? path + walk->below : name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Version control keeps copies of documents under other names, and an edit would corrupt them. */
static bool is_in_repository(const char *path) {
    static const char *const folders[] = {".git/", ".hg/", ".svn/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *found = strstr(path, folders[i]);
        if (found && (found == path || found[-1] == '/'))
            return true;
    }
    return false;
}

/* A file that cannot be read may be a document, so it is taken, to be reported in its turn. */
static bool has_wanted_content(const FolderWalk *walk, const char *path) {
    Input *input = walk->input;
    Buffer head = {0};
    input_open(input, path, false);
    while (head.size < SNIFF_SIZE && input_next(input))
        buffer_add(&head, slice_head(input->piece, SNIFF_SIZE - head.size));
    Evidence evidence = {.head = buffer_slice(&head), .path = path};
    bool is_warc = container_of_bytes(evidence.head, path) == &warc_container;
    bool is_wanted = input->cause || head.failed ||
                     (is_warc ? !walk->settings->framing : sniff_is_markup(&evidence));
    input_close(input);
    buffer_free(&head);
    return is_wanted;
}

/* `exists` is false for a link that leads nowhere. */
static bool is_included(const FolderWalk *walk, const char *path, bool exists) {
    if (walk->settings->includes.count)
        return matches_a_glob(walk, path);
    if (path_ends_with(path, ".xml"))
        return true;
    if (container_of_name(path))
        return !walk->settings->framing;
    MarkupGuess guess = sniff_by_label(path, NULL);
    if (guess != MARKUP_MAYBE)
        return guess == MARKUP_YES;
    return exists && !is_in_repository(path + walk->below) && has_wanted_content(walk, path);
}

static bool add_found(const FolderWalk *walk, const char *path, const OpenFolder *folder,
                      int cause) {
    InputEntry entry = {.path = arena_copy(&walk->list->paths, slice_of(path)),
                        .below = cause ? 0 : walk->below,
                        .cause = cause,
                        .readers = folder->readers};
    return entry.path && cause != ENOMEM && VECTOR_ADD(walk->list->entries, entry);
}

static bool enter_folder(const FolderWalk *walk, const char *path, const OpenFolder *parent);

static bool visit(const FolderWalk *walk, const char *path, unsigned char type,
                  const OpenFolder *parent) {
    int cause = 0;
    if (type == DT_LNK || type == DT_UNKNOWN) {
        struct stat file;
        if (stat(path, &file) == 0)
            type = (unsigned char)IFTODT(file.st_mode);
        else
            cause = errno;
    }
    if (type == DT_DIR)
        return enter_folder(walk, path, parent);
    /* A link that leads nowhere hides no documents, but one that cannot be followed may. */
    if (cause && cause != ENOENT)
        return add_found(walk, path, parent, cause);
    bool is_file = (cause || type == DT_REG) && !is_own_file(path_name(path));
    if (is_file && is_included(walk, path, !cause))
        return add_found(walk, path, parent, cause);
    if (!is_file || cause || !walk->settings->copies_rest) {
        walk->list->skipped++;
        return true;
    }
    if (!add_found(walk, path, parent, 0))
        return false;
    VECTOR_LAST(walk->list->entries).is_rest = true;
    return true;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **one, const struct dirent **other) {
    return strcmp((*one)->d_name, (*other)->d_name);
}

static bool visit_children(const FolderWalk *walk, const char *path, const OpenFolder *folder) {
    struct dirent **children = NULL;
    int count = scandir(path, &children, is_child, by_name);
    bool ok = count >= 0 || add_found(walk, path, folder, errno);
    for (int i = 0; i < count; i++) {
        char *child = ok ? path_join(path, children[i]->d_name) : NULL;
        ok = child && visit(walk, child, children[i]->d_type, folder);
        free(child);
        free(children[i]);
    }
    free(children);
    return ok;
}

static bool is_loop(const OpenFolder *open) {
    for (const OpenFolder *earlier = open->parent; earlier; earlier = earlier->parent)
        if (is_same_file(&earlier->folder, &open->folder))
            return true;
    return false;
}

static bool enter_folder(const FolderWalk *walk, const char *path, const OpenFolder *parent) {
    OpenFolder open = {.parent = parent};
    if (stat(path, &open.folder) != 0)
        return add_found(walk, path, &open, errno);
    if (is_loop(&open))
        return add_found(walk, path, &open, ELOOP);
    if (walk->has_output && is_same_file(&open.folder, &walk->output))
        return true;
    if (parent) {
        open.readers = parent->readers;
        readers_add(&open.readers, path, &open.folder);
    }
    return visit_children(walk, path, &open);
}

/* Adds the documents below `path` to `list`, depth first, each folder's names in byte order. Links
 * are followed; the output folder is left out. What cannot be walked becomes an entry with a
 * `cause`, to be reported in its turn. False if memory ran out. */
static bool walk_folder(InputList *list, const BatchSettings *settings, const char *path) {
    FolderWalk walk = {.list = list,
                       .settings = settings,
                       .input = input_new(-1),
                       .below = (unsigned)strlen(path) + !path_ends_with(path, "/")};
    walk.has_output = settings->folder && stat(settings->folder, &walk.output) == 0;
    bool ok = walk.input && enter_folder(&walk, path, NULL);
    input_free(walk.input);
    return ok;
}

/* ---- The inputs that are named ---- */

static bool add_folder(InputList *list, const BatchSettings *settings, const char *path,
                       const struct stat *folder, Error *error) {
    struct stat output;
    if (settings->folder && stat(settings->folder, &output) == 0 && is_same_file(folder, &output))
        return FAIL_CONFIG(error, (Place){.file = path},
                           "this is also the output folder; %s replaces files",
                           SETTING("in-place"));
    list->folders++;
    return walk_folder(list, settings, path) || FAIL_MEMORY(error);
}

static bool add_named(InputList *list, const BatchSettings *settings, const char *path,
                      Error *error) {
    struct stat file;
    if (!path_is_standard(path) && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return add_folder(list, settings, path, &file, error);
    const char *name = path_name(path);
    if (is_own_file(name)) {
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
        if (*name && !add_named(list, settings, path_is_standard(name) ? "./-" : name, error))
            return false;
    }
    return true;
}

bool input_list_gather(InputList *list, const BatchSettings *settings, Error *error) {
    *list = (InputList){0};
    FOR_EACH (path, settings->inputs)
        if (!add_named(list, settings, *path, error))
            return false;
    if (settings->files_from && !add_listed(list, settings, error))
        return false;
    if (settings->includes.count && list->folders == 0)
        return FAIL_CONFIG(error, NOWHERE, "%s applies only to folders, and no INPUT is one",
                           SETTING("include"));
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
