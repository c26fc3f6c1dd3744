#include "source/sql/sockets.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* 0 if the descriptor is no socket. */
static ino_t socket_inode(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* The next descriptor in the listing of /proc/self/fd that is a socket; -1 at the end. */
static int next_socket(DIR *listing, ino_t *inode) {
    for (const struct dirent *entry; (entry = readdir(listing));) {
        size_t descriptor;
        if (!text_to_count(slice_of(entry->d_name), &descriptor))
            continue;
        /* By its name, since another thread may be closing the descriptor. */
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISSOCK(status.st_mode)) {
            *inode = status.st_ino;
            return (int)descriptor;
        }
    }
    return -1;
}

static int inodes_in_order(const void *left, const void *right) {
    ino_t a = *(const ino_t *)left, b = *(const ino_t *)right;
    return (a > b) - (a < b);
}

/* 0 if the address has none. */
static in_port_t port_of(const Address *address) {
    if (address->any.sa_family == AF_INET)
        return address->v4.sin_port;
    return address->any.sa_family == AF_INET6 ? address->v6.sin6_port : 0;
}

static bool note_listener(Sockets *sockets, int descriptor) {
    int listens = 0;
    Address address = {0};
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    if (!listens || getsockname(descriptor, &address.any, &(socklen_t){sizeof address}) != 0)
        return true;
    return !port_of(&address) || VECTOR_ADD(sockets->ports, port_of(&address));
}

/* An accepted socket has its listener's port or path. One that has been closed is no login's. */
static bool may_be_outgoing(const Sockets *before, int descriptor) {
    Address address = {0};
    socklen_t size = sizeof address;
    if (getsockname(descriptor, &address.any, &size) != 0)
        return false;
    FOR_EACH (port, before->ports)
        if (*port == port_of(&address))
            return false;
    return address.any.sa_family != AF_UNIX || size <= sizeof address.any.sa_family;
}

Sockets sockets_list(void) {
    Sockets sockets = {0};
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return sockets;
    sockets.complete = VECTOR_RESERVE(sockets.inodes, 1);
    ino_t inode;
    for (int descriptor; sockets.complete && (descriptor = next_socket(listing, &inode)) >= 0;)
        sockets.complete = VECTOR_ADD(sockets.inodes, inode) && note_listener(&sockets, descriptor);
    closedir(listing);
    if (sockets.complete)
        qsort(sockets.inodes.items, sockets.inodes.count, sizeof(ino_t), inodes_in_order);
    return sockets;
}

int sockets_duplicate_new(const Sockets *before) {
    DIR *listing = before->complete ? opendir("/proc/self/fd") : NULL;
    if (!listing)
        return -1;
    size_t count = 0;
    int found = -1;
    ino_t found_inode = 0, inode;
    for (int descriptor; (descriptor = next_socket(listing, &inode)) >= 0;) {
        if (bsearch(&inode, before->inodes.items, before->inodes.count, sizeof inode,
                    inodes_in_order) ||
            !may_be_outgoing(before, descriptor))
            continue;
        count++;
        found = descriptor;
        found_inode = inode;
    }
    closedir(listing);
    int copy = count == 1 ? fcntl(found, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0 || socket_inode(copy) == found_inode)
        return copy;
    close(copy);
    return -1;
}

void sockets_free(Sockets *sockets) {
    free(sockets->inodes.items);
    free(sockets->ports.items);
}
