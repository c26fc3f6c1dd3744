#include "io/fd.h"

#include "io/write_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool can_retry(int descriptor, short event) {
    if (errno == EAGAIN && poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1) > 0)
        return true;
    return errno == EINTR;
}

ssize_t fd_read(int descriptor, char *bytes, size_t size) {
    for (;;) {
        ssize_t count = read(descriptor, bytes, size);
        if (count >= 0 || !can_retry(descriptor, POLLIN))
            return count;
    }
}

static bool write_all(int descriptor, Slice bytes) {
    while (bytes.size) {
        ssize_t count = write(descriptor, bytes.data, bytes.size);
        if (count >= 0)
            bytes = slice_from(bytes, (size_t)count);
        else if (!can_retry(descriptor, POLLOUT))
            return false;
    }
    return true;
}

bool fd_write(int descriptor, Slice bytes) {
    WriteGuard guard;
    write_guard_start(&guard);
    return write_guard_end(&guard, write_all(descriptor, bytes));
}

bool fd_write_at(int descriptor, Slice bytes, off_t offset) {
    WriteGuard guard;
    write_guard_start(&guard);
    return write_guard_end(&guard, pwrite(descriptor, bytes.data, bytes.size, offset) ==
                                       (ssize_t)bytes.size);
}

int fd_open_scratch(const char *folder) {
    folder = folder ? folder : getenv("TMPDIR");
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/xmlenrich-XXXXXX",
                         folder && *folder ? folder : P_tmpdir) >= sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}
