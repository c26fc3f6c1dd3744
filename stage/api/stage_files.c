#include "api/stage_files.h"

#include "io/path.h"
#include "source/file_version.h"
#include "source/sql/connection_string.h"

#include <errno.h>
#include <unistd.h>

bool stage_note_directory(Stage *stage, Error *error) {
    stage->directory = getcwd(NULL, 0);
    if (!stage->directory && errno == ENOMEM)
        return FAIL_MEMORY(error);
    stat(".", &stage->directory_status);
    return true;
}

/* The first test allows for a folder that was renamed, and the second for one that was replaced. */
static bool has_left_directory(const Stage *stage) {
    struct stat here, there;
    if (!stage->directory || stat(".", &here) != 0)
        return false;
    return !is_same_file(&here, &stage->directory_status) &&
           !(stat(stage->directory, &there) == 0 && is_same_file(&here, &there));
}

/* The path of the SQLite file that `spec` reads, if it reads one, is kept in `paths`. */
static bool list_database(const LookupSpec *spec, Arena *paths, LookupFiles *files) {
    Buffer path = {0};
    bool has_file = spec->source.type == &odbc_source &&
                    connection_string_add_database_file(&path, &spec->source.sql);
    const char *copy = has_file ? arena_copy(paths, buffer_slice(&path)) : NULL;
    bool failed = path.failed || (has_file && !copy);
    buffer_free(&path);
    return !failed && (!has_file || VECTOR_ADD(*files, (LookupFile){copy, "database"}));
}

static bool list_tables(const LookupSpec *spec, Arena *paths, LookupFiles *files) {
    const char *path;
    for (size_t i = 0; (path = lookup_file(spec, i)); i++)
        if (!VECTOR_ADD(*files, (LookupFile){path, "table"}))
            return false;
    return list_database(spec, paths, files);
}

static bool make_absolute(const char *directory, Arena *paths, LookupFiles *files) {
    FOR_EACH (file, *files) {
        if (*file->path == '/')
            continue;
        char *whole = path_join(directory, file->path);
        file->path = whole ? arena_copy(paths, slice_of(whole)) : NULL;
        free(whole);
        if (!file->path)
            return false;
    }
    return true;
}

bool stage_list_files(const Stage *stage, Arena *paths, LookupFiles *files) {
    FOR_EACH (path, stage->config.files)
        if (!VECTOR_ADD(*files, (LookupFile){*path, "configuration"}))
            return false;
    FOR_EACH (spec, stage->config.lookups)
        if (!list_tables(spec, paths, files))
            return false;
    return !has_left_directory(stage) || make_absolute(stage->directory, paths, files);
}

bool stage_check_directory(const Stage *stage, const LookupSpec *spec, Error *error) {
    if (!has_left_directory(stage))
        return true;
    LookupFiles files = {0};
    Arena paths = {0};
    bool ok = list_tables(spec, &paths, &files) || FAIL_MEMORY(error);
    FOR_EACH (file, files)
        if (ok && *file->path != '/')
            ok = FAIL_TABLE(error, (Place){.file = file->path},
                            "this path starts at %s, which is no longer the working directory; "
                            "open the stage with an absolute path",
                            stage->directory);
    free(files.items);
    arena_free(&paths);
    return ok;
}
