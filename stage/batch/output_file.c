#include "batch/output_file.h"

#include "io/path.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_HELD = 64 << 10 };

void output_file_begin(OutputFile *file, const char *path, OutputOptions options,
                       bool makes_folder) {
    file->path = path;
    file->options = options;
    file->makes_folder = makes_folder;
    buffer_clear(&file->held);
}

static bool make_folder(OutputFile *file) {
    char *folder = path_beside(file->path, "");
    bool known = folder && file->folder && strcmp(folder, file->folder) == 0;
    if (!folder || (!known && !path_make_folder(folder))) {
        error_set(&file->output.error, XMLENRICH_ERROR_OUTPUT, (Place){.file = file->path},
                  "cannot create its folder: %s", strerror(errno));
        free(folder);
        return false;
    }
    free(file->folder);
    file->folder = folder;
    return true;
}

bool output_file_open(OutputFile *file) {
    if (file->makes_folder && !make_folder(file))
        return false;
    file->opened = true;
    return output_open(&file->output, file->path, file->options);
}

static bool write_held(OutputFile *file) {
    if (!file->opened && !output_file_open(file))
        return false;
    Slice held = buffer_slice(&file->held);
    file->held.size = 0;
    return output_write(&file->output, held);
}

bool output_file_write(OutputFile *file, Slice bytes) {
    if (file->held.size + bytes.size >= MAX_HELD)
        return write_held(file) && output_write(&file->output, bytes);
    buffer_add(&file->held, bytes);
    return !file->held.failed || FAIL_MEMORY(&file->output.error);
}

bool output_file_finish(OutputFile *file, AtomicFile **written) {
    if (!write_held(file)) {
        output_file_discard(file);
        return false;
    }
    file->opened = false;
    bool kept = output_finish(&file->output, true);
    *written = file->output.file;
    return kept;
}

void output_file_discard(OutputFile *file) {
    if (file->opened)
        output_finish(&file->output, false);
    file->opened = false;
}

void output_file_free(OutputFile *file) {
    buffer_free(&file->held);
    free(file->folder);
}
