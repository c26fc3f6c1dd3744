#include "source/bytes.h"

#include <errno.h>

static bool fail(const ByteFile *file, const char *verb, int status) {
    char reason[128];
    if (status == Z_MEM_ERROR)
        return FAIL_MEMORY(file->load->error);
    return FAIL_TABLE(file->load->error, file->name->place, "cannot %s the table %s: %s", verb,
                      file->name->text,
                      status == Z_ERRNO ? strerror_r(errno, reason, sizeof reason)
                                        : "its gzip data is damaged or cut short");
}

bool byte_file_open(ByteFile *file, const Setting *name, const Load *load) {
    *file = (ByteFile){gzopen(name->text, "rbe"), name, load, 0};
    return file->stream || fail(file, "open", Z_ERRNO);
}

static bool read_file(void *context, char *bytes, size_t room, size_t *size) {
    ByteFile *file = context;
    *size = gzfread(bytes, 1, room, file->stream);
    int status;
    gzerror(file->stream, &status);
    if (status != Z_OK)
        return fail(file, "read", status);
    z_off_t offset = gzoffset(file->stream);
    if (file->load->meter && offset > 0) {
        file->load->meter->done += (size_t)offset - file->metered;
        file->metered = (size_t)offset;
    }
    return true;
}

ByteSource byte_file_source(ByteFile *file) {
    return (ByteSource){read_file, file, file->name->text, 1};
}

void byte_file_close(ByteFile *file) {
    gzclose(file->stream);
}

static bool read_text(void *context, char *bytes, size_t room, size_t *size) {
    Slice *text = context;
    *size = smaller(room, text->size);
    memcpy(bytes, text->data, *size);
    *text = slice_from(*text, *size);
    return true;
}

ByteSource byte_text_source(Slice *text, Place place) {
    return (ByteSource){read_text, text, place.file, larger(place.line, 1)};
}
