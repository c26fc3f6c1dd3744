#include "io/identity.h"

#include "io/path.h"

#include <errno.h>
#include <stdlib.h>

static Digest place_of_inode(const struct stat *file) {
    Digest place = {0};
    digest_add_digest(&place, (Digest){file->st_dev, file->st_ino});
    return place;
}

/* Follows `name` from a folder whose path has no links, and frees that path. */
static char *follow_name(char *folder, const char *name) {
    if (strcmp(name, "..") == 0) {
        char *last = strrchr(folder, '/');
        if (last)
            last[last == folder] = '\0';
        return folder;
    }
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    char *joined = path_join(folder, name);
    free(folder);
    char *real = joined ? realpath(joined, NULL) : NULL;
    if (!real && errno != ENOMEM)
        return joined;
    free(joined);
    return real;
}

/* A path with no links that leads where `folder` will, once its missing parts have been made. */
static char *resolve_folder(const char *folder) {
    char *real = realpath(*folder ? folder : ".", NULL);
    if (real || errno == ENOMEM)
        return real;
    if (!*folder || strcmp(folder, "/") == 0)
        return strdup(*folder ? folder : ".");
    const char *slash = strrchr(folder, '/');
    char *parent = strndup(folder, slash ? larger((size_t)(slash - folder), 1) : 0);
    char *resolved = parent ? resolve_folder(parent) : NULL;
    free(parent);
    return resolved ? follow_name(resolved, path_name(folder)) : NULL;
}

static bool look_at_folder(FolderCache *cache, const char *path) {
    size_t size = (size_t)(path_name(path) - path);
    if (cache->spelt && slice_is((Slice){path, size}, cache->spelt))
        return true;
    folder_cache_free(cache);
    char *spelt = strndup(path, size);
    cache->resolved = spelt ? resolve_folder(spelt) : NULL;
    if (!cache->resolved) {
        free(spelt);
        return false;
    }
    cache->spelt = spelt;
    struct stat folder;
    cache->exists = stat(cache->resolved, &folder) == 0;
    if (cache->exists)
        cache->place = place_of_inode(&folder);
    else
        digest_add(&cache->place, slice_of(cache->resolved));
    return true;
}

static void name_place(FileIdentity *identity, const FolderCache *folder, const char *path) {
    identity->place = folder->place;
    digest_add(&identity->place, slice_of(path_name(path)));
}

/* `path` lies in the cache's folder, and is spelt from its resolved path. */
static bool look_at_file(FileIdentity *identity, const char *path, const FolderCache *cache) {
    identity->exists = stat(path, &identity->file) == 0;
    /* A file that has one name is known by its inode, even where names ignore letter case. */
    if (identity->exists && identity->file.st_nlink == 1) {
        identity->place = place_of_inode(&identity->file);
        return true;
    }
    name_place(identity, cache, path);
    char *followed = path_follow_links(path);
    if (!followed)
        return errno != ENOMEM;
    FolderCache other = {0};
    bool is_link = strcmp(followed, path) != 0, ok = !is_link || look_at_folder(&other, followed);
    if (is_link)
        name_place(identity, &other, followed);
    folder_cache_free(&other);
    free(followed);
    return ok;
}

bool identity_of_path(FileIdentity *identity, const char *path, FolderCache *cache) {
    *identity = (FileIdentity){0};
    if (!look_at_folder(cache, path))
        return false;
    if (!cache->exists) {
        name_place(identity, cache, path);
        return true;
    }
    char *resolved = path_join(cache->resolved, path_name(path));
    bool ok = resolved && look_at_file(identity, resolved, cache);
    free(resolved);
    return ok;
}

FileIdentity identity_of_descriptor(int descriptor) {
    FileIdentity identity = {.is_nameless = true};
    identity.exists = fstat(descriptor, &identity.file) == 0;
    identity.place = place_of_inode(&identity.file);
    return identity;
}

void folder_cache_free(FolderCache *cache) {
    free(cache->spelt);
    free(cache->resolved);
    *cache = (FolderCache){0};
}
