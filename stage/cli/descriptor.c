#include "descriptor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool can_retry(int descriptor, short event) {
    if (errno == EAGAIN && poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1) > 0)
        return true;
    return errno == EINTR;
}

ssize_t descriptor_read(int descriptor, char *bytes, size_t size) {
    for (;;) {
        ssize_t count = read(descriptor, bytes, size);
        if (count >= 0 || !can_retry(descriptor, POLLIN))
            return count;
    }
}

bool descriptor_write(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (!can_retry(descriptor, POLLOUT))
            return false;
    }
    return true;
}
