#include "resume.h"

#include "describe.h"
#include "message.h"
#include "path.h"

#include <errno.h>
#include <string.h>

static bool is_later(struct timespec one, struct timespec other) {
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

static bool include_file(void *context, const char *path, const char *what) {
    struct timespec *time = context;
    struct stat file;
    if (stat(path, &file) != 0)
        return FAIL(path, "--resume cannot tell when this %s changed: %s", what, strerror(errno));
    if (is_later(file.st_mtim, *time))
        *time = file.st_mtim;
    return true;
}

bool resume_find_last_change(struct timespec *time, const Arguments *arguments,
                             const json_t *statistics) {
    *time = (struct timespec){0};
    return visit_sources(arguments, statistics, include_file, time);
}

bool resume_is_current(const char *input, const char *output, struct timespec last_change) {
    struct stat old, new;
    return stat(output, &new) == 0 && S_ISREG(new.st_mode) && is_later(new.st_mtim, last_change) &&
           !path_is_standard(input) && stat(input, &old) == 0 && is_later(new.st_mtim, old.st_mtim);
}
