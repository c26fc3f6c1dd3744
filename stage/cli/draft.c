#include "draft.h"

#include "message.h"
#include "path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HELD = 64 << 10 };

static bool make_folder(Draft *draft) {
    char *folder = path_beside(draft->path, "");
    bool ok = (draft->folder && strcmp(folder, draft->folder) == 0) || path_make_folder(folder) ||
              FAIL(draft->path, "cannot create its folder: %s", strerror(errno));
    free(ok ? draft->folder : folder);
    if (ok)
        draft->folder = folder;
    return ok;
}

static bool write_held(Draft *draft) {
    if (!draft->opened) {
        if (!draft->in_place && !make_folder(draft))
            return false;
        draft->opened = true;
        output_open(&draft->output, draft->path, draft->gzip);
        draft->output.only_copy = draft->in_place;
    }
    bool ok = output_write(&draft->output, draft->held.data, draft->held.size);
    array_clear(&draft->held);
    return ok;
}

bool draft_write(Draft *draft, const char *bytes, size_t size) {
    if (draft->held.size + size >= MOST_HELD)
        return write_held(draft) && output_write(&draft->output, bytes, size);
    array_add(&draft->held, bytes, size);
    return true;
}

bool draft_finish(Draft *draft, bool keep, Temporary **temporary) {
    keep = keep && write_held(draft);
    if (draft->opened) {
        keep = output_seal(&draft->output, keep);
        if (keep)
            *temporary = draft->output.temporary;
        else
            temporary_settle(draft->output.temporary, false);
    }
    draft->opened = false;
    array_clear(&draft->held);
    return keep;
}

void draft_free(Draft *draft) {
    array_free(&draft->held);
    free(draft->folder);
}
