#include "pipeline/stamp.h"

#include "source/source.h"

#include <math.h>
#include <sys/stat.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

const char *lookup_file(const LookupSpec *lookup, size_t index) {
    const char *compiled = lookup->table_file.text;
    return compiled && index == 0 ? compiled
                                  : source_file(&lookup->source, index - (compiled != NULL));
}

Stamp stamp_take(const LookupSpec *lookup) {
    Stamp stamp = {.age = INFINITY};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *path;
    for (size_t i = 0; (path = lookup_file(lookup, i)); i++) {
        struct stat file;
        if (stat(path, &file) != 0)
            continue;
        int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                           file.st_mtim.tv_sec,  file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                           file.st_ctim.tv_nsec};
        stamp.digest = XXH3_64bits_withSeed(facts, sizeof facts, stamp.digest);
        stamp.bytes += (size_t)file.st_size;
        stamp.has_pipe |= !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
        double age = seconds_of(now) - seconds_of(file.st_mtim);
        stamp.age = age < stamp.age ? age : stamp.age;
    }
    stamp.bytes = stamp.has_pipe ? 0 : stamp.bytes;
    return stamp;
}
