#include "io/permissions.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_list[] = "system.posix_acl_access";

enum { MAX_LIST_ENTRIES = 512 };

static ssize_t read_access_list(const char *path, void *room, size_t size) {
    return path ? getxattr(path, access_list, room, size)
                : fgetxattr(STDIN_FILENO, access_list, room, size);
}

static bool has_access_list(const char *path) {
    return read_access_list(path, NULL, 0) > 0;
}

/* Whether the access list keeps `right` from a user or group, whatever all others may do. */
static bool access_list_withholds(const char *path, unsigned right) {
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[MAX_LIST_ENTRIES];
    } list;
    ssize_t size = read_access_list(path, &list, sizeof list);
    if (size <= 0)
        return size < 0 && errno == ERANGE;
    size_t count = ((size_t)size - sizeof list.header) / sizeof *list.entries;
    for (size_t i = 0; i < count; i++)
        if (!(le16toh(list.entries[i].e_perm) & right))
            return true;
    return false;
}

void readers_narrow(Readers *readers, Readers others) {
    if (others.class == READERS_ALL)
        return;
    if (readers->class == READERS_ALL)
        *readers = others;
    else if (others.class == READERS_OWNER || others.group != readers->group)
        readers->class = READERS_OWNER;
}

void readers_add(Readers *readers, const char *path, const struct stat *file) {
    bool is_folder = S_ISDIR(file->st_mode);
    if ((!S_ISREG(file->st_mode) && !is_folder) || readers->class == READERS_OWNER)
        return;
    bool group_may = file->st_mode & (is_folder ? S_IXGRP : S_IRGRP);
    bool others_may = file->st_mode & (is_folder ? S_IXOTH : S_IROTH);
    if (group_may && others_may && !access_list_withholds(path, is_folder ? ACL_EXECUTE : ACL_READ))
        return;
    /* With an access list, the group's bits are only a bound on what the list gives. */
    ReaderClass class = group_may && !has_access_list(path) ? READERS_GROUP : READERS_OWNER;
    readers_narrow(readers, (Readers){class, file->st_gid});
}

static int create(const char *path, mode_t mode) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static bool remove_access_list(int descriptor) {
    return fremovexattr(descriptor, access_list) == 0 || errno == ENODATA || errno == ENOTSUP;
}

/* Only a file shows which group and mode the folder and the umask give. If they are the wrong ones,
 * somebody could have opened it already, so it is made again. */
static int create_for_group(const char *path, gid_t group) {
    int descriptor = create(path, DEFFILEMODE & ~S_IRWXO);
    struct stat first = {0};
    if (descriptor < 0 || (fstat(descriptor, &first) == 0 && first.st_gid == group &&
                           fgetxattr(descriptor, access_list, NULL, 0) <= 0))
        return descriptor;
    close(descriptor);
    unlink(path);
    descriptor = create(path, S_IRUSR | S_IWUSR);
    if (descriptor >= 0 && first.st_mode & S_IRGRP && fchown(descriptor, (uid_t)-1, group) == 0 &&
        remove_access_list(descriptor))
        fchmod(descriptor, first.st_mode & ACCESSPERMS);
    return descriptor;
}

int permissions_create(const char *path, Readers readers) {
    if (readers.class == READERS_GROUP)
        return create_for_group(path, readers.group);
    return create(path, readers.class == READERS_ALL ? DEFFILEMODE : S_IRUSR | S_IWUSR);
}

/* Whether an extended attribute describes the old content, or gives it privileges. */
static bool is_bound_to_content(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static bool copy_attribute(int descriptor, const char *old_path, const char *name, char *room) {
    ssize_t size = getxattr(old_path, name, room, XATTR_SIZE_MAX);
    if (size >= 0 && fsetxattr(descriptor, name, room, (size_t)size, 0) == 0)
        return true;
    /* The system gives security labels, and may not let anyone else. */
    return errno == ENODATA || strncmp(name, "security.", strlen("security.")) == 0;
}

/* The access list goes last, since it can take away the right to set the others. */
static bool copy_attributes(int descriptor, const char *old_path) {
    ssize_t size = listxattr(old_path, NULL, 0);
    if (size <= 0)
        return size == 0 || errno == ENOTSUP;
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    size = names ? listxattr(old_path, names, XATTR_LIST_MAX) : -1;
    bool ok = size >= 0;
    for (const char *name = names; ok && name < names + size; name += strlen(name) + 1)
        if (!is_bound_to_content(name) && strcmp(name, access_list) != 0)
            ok = copy_attribute(descriptor, old_path, name, names + XATTR_LIST_MAX);
    if (ok && has_access_list(old_path))
        ok = copy_attribute(descriptor, old_path, access_list, names + XATTR_LIST_MAX);
    free(names);
    return ok;
}

/* Only root may give a file away, but anyone may choose among their own groups. */
bool permissions_copy(int descriptor, const char *old_path, const struct stat *old) {
    bool same_owner = fchown(descriptor, old->st_uid, old->st_gid) == 0;
    bool same_group = same_owner || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & ALLPERMS & ~(same_owner ? 0U : S_ISUID);
    /* Another group gets no more than everybody had. With an access list those bits bound its
     * entries, whose users would lose access; so then nothing is replaced. */
    mode_t only_for_group = mode & S_IRWXG & ~((mode & S_IRWXO) << 3);
    if (!same_group && only_for_group && has_access_list(old_path)) {
        errno = EPERM;
        return false;
    }
    if (!same_group)
        mode &= ~(S_ISGID | only_for_group);
    return remove_access_list(descriptor) && copy_attributes(descriptor, old_path) &&
           fchmod(descriptor, mode) == 0;
}
