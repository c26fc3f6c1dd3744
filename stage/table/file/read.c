#include "table/file/read.h"

#include "base/json_load.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int open_either_format(CompiledFile *file, const char *path, FileBlock **manifest) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat opened;
    if (file->descriptor < 0 || fstat(file->descriptor, &opened) != 0)
        return errno;
    if (!S_ISREG(opened.st_mode))
        return COMPILED_FILE_FOREIGN;
    int status = format2_open(&file->format2, file->descriptor, (uint64_t)opened.st_size,
                              &file->version, manifest);
    if (status != COMPILED_FILE_FOREIGN)
        return status;
    file->version = 1;
    return format1_open(&file->format1, file->descriptor, &opened, manifest);
}

/* The count of rows shows whether damage has made an earlier LMDB transaction seem the last. */
static bool fits_format_1(const json_t *manifest, const Format1File *file) {
    return json_integer_value(json_object_get(manifest, "version")) == 1 &&
           (size_t)json_integer_value(json_object_get(manifest, "rows")) == file->row_count;
}

static int parse_manifest(const CompiledFile *file, Slice text, json_t **manifest) {
    json_t *parsed = json_load_slice(text, JSON_ALLOW_NUL, NULL);
    if (!parsed)
        return errno == ENOMEM ? ENOMEM : COMPILED_FILE_DAMAGED;
    if (file->version != 1 || fits_format_1(parsed, &file->format1)) {
        *manifest = parsed;
        return 0;
    }
    json_decref(parsed);
    return COMPILED_FILE_DAMAGED;
}

int compiled_file_open(CompiledFile *file, const char *path, json_t **manifest) {
    *file = (CompiledFile){.descriptor = -1};
    *manifest = NULL;
    FileBlock *text = NULL;
    int status = open_either_format(file, path, &text);
    if (!status && text)
        status = parse_manifest(file, file_block_slice(text), manifest);
    file_block_release(text);
    return status;
}

void compiled_file_close(CompiledFile *file) {
    format1_close(&file->format1);
    format2_close(&file->format2);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

int compiled_file_find(CompiledFile *file, const RowSearch *search) {
    return file->version == 1 ? format1_find(&file->format1, search)
                              : format2_find(&file->format2, search);
}

int compiled_file_add_digest(const CompiledFile *file, Digest *digest) {
    if (file->version == 1)
        return format1_add_digest(&file->format1, digest);
    digest_add_digest(digest, file->format2.digest);
    return 0;
}
