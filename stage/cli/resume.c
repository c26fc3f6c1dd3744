#include "resume.h"

#include "describe.h"
#include "message.h"
#include "path.h"

#include <errno.h>
#include <string.h>

static bool is_later(struct timespec one, struct timespec other) {
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

static bool include_file(struct timespec *time, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return FAIL(path, "--resume cannot tell when it changed: %s", strerror(errno));
    if (is_later(file.st_mtim, *time))
        *time = file.st_mtim;
    return true;
}

static bool include_tables(struct timespec *time, const json_t *lookups) {
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const json_t *files = json_object_get(json_array_get(lookups, i), "files");
        for (size_t j = 0; j < json_array_size(files); j++)
            if (!include_file(time, json_string_value(json_array_get(files, j))))
                return false;
    }
    return true;
}

bool resume_find_last_change(struct timespec *time, const Arguments *arguments,
                             xmlenrich_stage *stage) {
    *time = (struct timespec){0};
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].id == OPTION_CONFIG &&
            !include_file(time, arguments->given[i].value))
            return false;
    json_t *statistics = read_statistics(stage);
    bool ok = statistics && include_tables(time, json_object_get(statistics, "stages"));
    json_decref(statistics);
    return ok;
}

bool resume_is_current(const char *input, const char *output, struct timespec last_change) {
    struct stat old, new;
    return stat(output, &new) == 0 && S_ISREG(new.st_mode) && is_later(new.st_mtim, last_change) &&
           !path_is_standard(input) && stat(input, &old) == 0 && is_later(new.st_mtim, old.st_mtim);
}
