#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

bool file_read(const char *path, const char *what, Buffer *text, Error *error) {
    FILE *file = fopen(path, "rbe");
    char block[4096];
    for (size_t size;
         file && text->size <= INT_MAX && (size = fread(block, 1, sizeof block, file));)
        buffer_add(text, (Slice){block, size});
    Place place = {.file = path};
    bool ok = (file && !ferror(file)) ||
              FAIL_CONFIG(error, place, "cannot read %s: %s", what, strerror(errno));
    if (file)
        fclose(file);
    if (ok && text->size > INT_MAX)
        return FAIL_CONFIG(error, place, "%s is too large", what);
    return ok && text->failed ? FAIL_MEMORY(error) : ok;
}

Slice path_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slice_between(path, slash ? slash + 1 : path);
}
