#include "table/stored.h"

#include "table/row.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t stored_hash(Slice key) {
    return XXH3_64bits(key.data, key.size);
}

void stored_key(unsigned char *key, uint64_t hash, uint32_t position) {
    hash = htobe64(hash);
    position = htobe32(position);
    *key = 'r';
    memcpy(mempcpy(key + 1, &hash, sizeof hash), &position, sizeof position);
}

bool stored_row_is_whole(Slice row, size_t width) {
    for (size_t i = 0; i <= larger(width, 1); i++) {
        size_t head = 0;
        while (head < row.size && row.data[head] & MORE_BITS)
            head++;
        if (head == row.size || head >= LONGEST_SIZE - 1)
            return false;
        Slice field = field_at(row.data);
        if (field.size >= row.size - head || (i == 1 && field.size != sizeof(uint32_t)))
            return false;
        row = slice_between(slice_end(field), slice_end(row));
    }
    return true;
}

int stored_file(MDB_env *environment, StoredFile *file) {
    MDB_envinfo info;
    MDB_stat pages;
    int status;
    if ((status = mdb_env_get_fd(environment, &file->descriptor)) ||
        (status = mdb_env_info(environment, &info)) || (status = mdb_env_stat(environment, &pages)))
        return status;
    file->size = (off_t)((info.me_last_pgno + 1) * pages.ms_psize);
    return fcntl(file->descriptor, F_SETFD, FD_CLOEXEC) == 0 ? 0 : errno;
}
