#include "source/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool fail_with_errno(const ByteFile *file, const char *verb) {
    char reason[128];
    return FAIL_TABLE(file->error, file->name->place, "cannot %s the table %s: %s", verb,
                      file->name->text, strerror_r(errno, reason, sizeof reason));
}

bool byte_file_open(ByteFile *file, const Setting *name, Error *error) {
    *file = (ByteFile){.name = name, .error = error};
    do
        file->descriptor = open(name->text, O_RDONLY | O_CLOEXEC);
    while (file->descriptor < 0 && errno == EINTR);
    return file->descriptor >= 0 || fail_with_errno(file, "open");
}

static bool read_file(void *context, char *bytes, size_t room, size_t *size) {
    const ByteFile *file = context;
    ssize_t got;
    do
        got = read(file->descriptor, bytes, room);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return fail_with_errno(file, "read");
    *size = (size_t)got;
    return true;
}

ByteSource byte_file_source(ByteFile *file) {
    return (ByteSource){read_file, file, file->name->text};
}

void byte_file_close(ByteFile *file) {
    close(file->descriptor);
}
