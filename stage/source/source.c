#include "source/source.h"

#include <errno.h>

#define LIST_SOURCE_TYPE(name) &(name),
const SourceType *const source_types[] = {SOURCE_TYPES(LIST_SOURCE_TYPE) NULL};

const char *source_file(const SourceSpec *spec, size_t index) {
    return spec->type && spec->type->file ? spec->type->file(spec, index) : NULL;
}

static bool read_the_same_files(const SourceSpec *one, const SourceSpec *other) {
    for (size_t i = 0;; i++) {
        const char *left = source_file(one, i), *right = source_file(other, i);
        if (!left || !right)
            return left == right;
        if (strcmp(left, right) != 0)
            return false;
    }
}

bool sources_compare(const SourceSpec *one, const SourceSpec *other, bool *same) {
    const SourceType *type = one->type;
    *same = type && type == other->type && read_the_same_files(one, other) &&
            (!type->same_origin || type->same_origin(one, other));
    if (!*same)
        return true;
    /* Short of memory, Jansson leaves an optional member out and does not say so. */
    errno = 0;
    json_t *left = type->describe(one), *right = type->describe(other);
    bool ran_out = errno == ENOMEM;
    *same = json_equal(left, right);
    json_decref(left);
    json_decref(right);
    return !ran_out;
}

json_t *json_list_of_size(json_t *list, size_t count) {
    if (json_array_size(list) == count)
        return list;
    json_decref(list);
    return NULL;
}

bool fail_as_table(Error *error, const char *file) {
    if (error->code == XMLENRICH_ERROR_OUTPUT) {
        error->code = XMLENRICH_ERROR_TABLE;
        error_locate(error, (Place){.file = file});
    }
    return false;
}
