#include "walk.h"

#include "path.h"
#include "quit.h"
#include "temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Listing *listing;
    unsigned below;
    bool has_output;
    struct stat output;
} Walk;

/* A folder being walked, and those that led to it. */
typedef struct Trail {
    struct stat folder;
    const struct Trail *parent;
} Trail;

bool walk_takes_by_default(const char *name) {
    return path_ends_with(name, ".xml") || path_ends_with(name, ".xml.gz");
}

static bool is_included(const Walk *walk, const char *path) {
    const Arguments *arguments = walk->listing->arguments;
    if (!arguments->value[OPTION_INCLUDE])
        return walk_takes_by_default(path);
    const char *name = path_name(path);
    for (size_t i = 0; i < arguments->given_count; i++) {
        const char *glob = arguments->given[i].value;
        if (arguments->given[i].id == OPTION_INCLUDE &&
            fnmatch(glob, strchr(glob, '/') ? path + walk->below : name, FNM_CASEFOLD) == 0)
            return !temporary_has_name(name);
    }
    return false;
}

static void add(const Walk *walk, const char *path, int cause) {
    Entry entry = {allocated(strdup(path)), cause ? 0 : walk->below, (short)cause, true};
    array_add(&walk->listing->entries, &entry, sizeof entry);
}

static void enter(const Walk *walk, const char *path, const Trail *parent);

static void visit(const Walk *walk, const char *path, unsigned char type, const Trail *trail) {
    int cause = 0;
    if (type == DT_LNK || type == DT_UNKNOWN) {
        struct stat file;
        if (stat(path, &file) == 0)
            type = (unsigned char)IFTODT(file.st_mode);
        else
            cause = errno;
    }
    if (type == DT_DIR)
        enter(walk, path, trail);
    /* A link that leads nowhere hides no documents, but one that cannot be followed may. */
    else if ((cause && cause != ENOENT) || ((cause || type == DT_REG) && is_included(walk, path)))
        add(walk, path, cause);
    else
        walk->listing->skipped++;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **one, const struct dirent **other) {
    return strcmp((*one)->d_name, (*other)->d_name);
}

static void visit_children(const Walk *walk, const char *path, const Trail *trail) {
    struct dirent **children = NULL;
    int count = scandir(path, &children, is_child, by_name);
    if (count < 0)
        add(walk, path, errno);
    for (int i = 0; i < count; i++) {
        char *child = path_join(path, children[i]->d_name);
        visit(walk, child, children[i]->d_type, trail);
        free(child);
        free(children[i]);
    }
    free(children);
}

static bool is_loop(const Trail *trail) {
    for (const Trail *earlier = trail->parent; earlier; earlier = earlier->parent)
        if (is_same_file(&earlier->folder, &trail->folder))
            return true;
    return false;
}

static void enter(const Walk *walk, const char *path, const Trail *parent) {
    Trail trail = {.parent = parent};
    if (stat(path, &trail.folder) != 0)
        add(walk, path, errno);
    else if (is_loop(&trail))
        add(walk, path, ELOOP);
    else if (!walk->has_output || !is_same_file(&trail.folder, &walk->output))
        visit_children(walk, path, &trail);
}

void walk_folder(Listing *listing, const char *path) {
    const char *output = listing->arguments->value[OPTION_OUTPUT_DIR];
    Walk walk = {.listing = listing, .below = (unsigned)strlen(path) + !path_ends_with(path, "/")};
    walk.has_output = output && stat(output, &walk.output) == 0;
    enter(&walk, path, NULL);
}
