#include "document.h"

#include "descriptor.h"
#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Large enough for system calls not to matter, and small enough to stay in the cache. */
enum { PIECE_SIZE = 128 << 10 };

bool document_is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

bool document_is_file(const char *path, const char *other) {
    struct stat input, file;
    int status =
        document_is_standard_input(path) ? fstat(STDIN_FILENO, &input) : stat(path, &input);
    return status == 0 && stat(other, &file) == 0 && input.st_dev == file.st_dev &&
           input.st_ino == file.st_ino;
}

static bool report(const xmlenrich_error *error) {
    if (error->code != XMLENRICH_ERROR_OUTPUT)
        say_error(error);
    return false;
}

static bool pump(xmlenrich_run *run, int descriptor, const char *name) {
    char piece[PIECE_SIZE];
    xmlenrich_error error;
    xmlenrich_begin(run, name);
    for (ssize_t size; (size = descriptor_read(descriptor, piece, sizeof piece)) != 0;) {
        if (size < 0)
            return FAIL(name, "cannot read: %s", strerror(errno));
        if (!xmlenrich_feed(run, piece, (size_t)size, &error))
            break; /* finishing gives the same error, and counts the failure */
    }
    return xmlenrich_finish(run, &error) || report(&error);
}

bool document_enrich(xmlenrich_run *run, const char *path) {
    if (document_is_standard_input(path))
        return pump(run, STDIN_FILENO, "<stdin>");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(path, "cannot read: %s", strerror(errno));
    bool ok = pump(run, descriptor, path);
    close(descriptor);
    return ok;
}
