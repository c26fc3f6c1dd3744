#include "batch/side_file.h"

enum { MAX_GATHERED = 64 << 10 };

bool side_file_open(SideFile *file, const char *path, OutputOptions options, Error *error) {
    file->gathered = (Buffer){0};
    options.compression = compression_of_name(path);
    if (output_open(&file->output, path, options))
        return true;
    output_close(&file->output, false);
    return error_export(error, &file->output.error);
}

static bool flush(SideFile *file) {
    Slice gathered = buffer_slice(&file->gathered);
    file->gathered.size = 0;
    return gathered.size == 0 || output_write(&file->output, gathered);
}

static bool write_lines(void *context, Slice bytes) {
    SideFile *file = context;
    if (!file->output.file || file->gathered.size + bytes.size > MAX_GATHERED)
        return flush(file) && output_write(&file->output, bytes);
    buffer_add(&file->gathered, bytes);
    file->output.broken = file->gathered.failed;
    return !file->gathered.failed || FAIL_MEMORY(&file->output.error);
}

bool side_file_add(SideFile *file, const Spool *lines, Error *error) {
    if (spool_play(lines, (Sink){write_lines, file}, error))
        return true;
    return file->output.broken && error_export(error, &file->output.error);
}

bool side_file_close(SideFile *file, bool keep) {
    bool kept = output_close(&file->output, keep && flush(file));
    buffer_free(&file->gathered);
    return kept;
}
