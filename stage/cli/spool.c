#include "spool.h"

#include "message.h"

#include <errno.h>
#include <string.h>

enum { MOST_IN_MEMORY = 1 << 20 };

static bool fail(void) {
    return FAIL(NULL, "cannot keep the rejects in a temporary file: %s", strerror(errno));
}

bool spool_add(Spool *spool, const char *bytes, size_t size) {
    array_add(&spool->recent, bytes, size);
    spool->size += size;
    if (spool->recent.size <= MOST_IN_MEMORY)
        return true;
    if (!spool->earlier && !(spool->earlier = tmpfile()))
        return fail();
    bool written = fwrite(spool->recent.data, spool->recent.size, 1, spool->earlier) == 1;
    array_clear(&spool->recent);
    return (written && fflush(spool->earlier) == 0) || fail();
}

bool spool_play(Spool *spool, bool (*take)(void *context, const char *bytes, size_t size),
                void *context) {
    if (spool->earlier) {
        char piece[1 << 16];
        if (fseek(spool->earlier, 0, SEEK_SET) != 0)
            return fail();
        for (size_t size; (size = fread(piece, 1, sizeof piece, spool->earlier));)
            if (!take(context, piece, size))
                return false;
        if (ferror(spool->earlier))
            return fail();
    }
    return spool->recent.size == 0 || take(context, spool->recent.data, spool->recent.size);
}

void spool_free(Spool *spool) {
    if (spool->earlier)
        fclose(spool->earlier);
    array_free(&spool->recent);
    *spool = (Spool){0};
}
