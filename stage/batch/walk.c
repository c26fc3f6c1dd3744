#include "batch/walk.h"

#include "batch/resume.h"
#include "io/path.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

typedef struct {
    InputList *list;
    const Strings *includes;
    unsigned below;
    bool has_output;
    struct stat output;
} FolderWalk;

/* A folder being walked, and those that led to it. */
typedef struct OpenFolder {
    struct stat folder;
    const struct OpenFolder *parent;
    Readers readers; /* who can get here from the first folder */
} OpenFolder;

bool walk_is_own_file(const char *name) {
    return atomic_file_has_name(name) || strcmp(name, RESUME_RECORD_NAME) == 0;
}

static bool is_included(const FolderWalk *walk, const char *path) {
    if (walk->includes->count == 0)
        return path_ends_with(path, ".xml") || path_ends_with(path, ".xml.gz");
    const char *name = path_name(path);
    FOR_EACH (glob, *walk->includes)
        if (fnmatch(*glob, strchr(*glob, '/') ? path + walk->below : name, FNM_CASEFOLD) == 0)
            return !walk_is_own_file(name);
    return false;
}

static bool add(const FolderWalk *walk, const char *path, const OpenFolder *folder, int cause) {
    InputEntry entry = {.path = arena_copy(&walk->list->paths, slice_of(path)),
                        .below = cause ? 0 : walk->below,
                        .cause = cause,
                        .readers = folder->readers};
    return entry.path && cause != ENOMEM && VECTOR_ADD(walk->list->entries, entry);
}

static bool enter(const FolderWalk *walk, const char *path, const OpenFolder *parent);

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
        return enter(walk, path, parent);
    /* A link that leads nowhere hides no documents, but one that cannot be followed may. */
    if ((cause && cause != ENOENT) || ((cause || type == DT_REG) && is_included(walk, path)))
        return add(walk, path, parent, cause);
    walk->list->skipped++;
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
    bool ok = count >= 0 || add(walk, path, folder, errno);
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

static bool enter(const FolderWalk *walk, const char *path, const OpenFolder *parent) {
    OpenFolder open = {.parent = parent};
    if (stat(path, &open.folder) != 0)
        return add(walk, path, &open, errno);
    if (is_loop(&open))
        return add(walk, path, &open, ELOOP);
    if (walk->has_output && is_same_file(&open.folder, &walk->output))
        return true;
    if (parent) {
        open.readers = parent->readers;
        readers_add(&open.readers, path, &open.folder);
    }
    return visit_children(walk, path, &open);
}

bool walk_folder(InputList *list, const BatchSettings *settings, const char *path) {
    FolderWalk walk = {.list = list,
                       .includes = &settings->includes,
                       .below = (unsigned)strlen(path) + !path_ends_with(path, "/")};
    walk.has_output = settings->folder && stat(settings->folder, &walk.output) == 0;
    return enter(&walk, path, NULL);
}
