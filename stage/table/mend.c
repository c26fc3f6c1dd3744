#include "table/mend.h"

#include "table/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *const mend_names[MEND_COUNT] = {"ignoreCase", "removeDiacriticalMarks", "number"};

static void add_as_numbers(Buffer *out, Slice key) {
    for (;;) {
        const char *joint = memchr(key.data, KEY_JOINT, key.size);
        Slice part = slice_between(key.data, joint ? joint : slice_end(key));
        if (!number_add_key(out, part))
            buffer_add(out, part);
        if (!joint)
            return;
        buffer_add_byte(out, KEY_JOINT);
        key = slice_from(key, part.size + 1);
    }
}

static Slice loosen(Slice key, Mend mend, Buffer *scratch) {
    scratch->size = 0;
    if (mend == MEND_NUMBER)
        add_as_numbers(scratch, key);
    else
        text_add_normalised(scratch, key, mend == MEND_CASE ? FORM_FOLD_CASE : FORM_NO_MARKS);
    return buffer_slice(scratch);
}

static int compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool mender_build(Mender *mender, const Table *table) {
    Buffer scratch = {0};
    for (Mend mend = 0; !table->kind && mend < MEND_COUNT; mend++) {
        Slice key;
        for (const Row *at = NULL; !scratch.failed && hash_next_key(table->rows, &at, &key);) {
            Slice loose = loosen(key, mend, &scratch);
            if (!slice_equal(loose, key))
                scratch.failed |=
                    !VECTOR_ADD(mender->changed[mend], XXH3_64bits(loose.data, loose.size));
        }
        if (mender->changed[mend].count)
            qsort(mender->changed[mend].items, mender->changed[mend].count, sizeof(uint64_t),
                  compare);
    }
    bool ok = !scratch.failed;
    buffer_free(&scratch);
    return ok;
}

void mender_free(Mender *mender) {
    for (Mend mend = 0; mend < MEND_COUNT; mend++)
        free(mender->changed[mend].items);
    *mender = (Mender){0};
}

unsigned mender_try(const Mender *mender, const Table *table, Slice key, Buffer *scratch) {
    unsigned mended = 0;
    for (Mend mend = 0; key.size && !table->kind && mend < MEND_COUNT; mend++) {
        Slice loose = loosen(key, mend, scratch);
        uint64_t hash = XXH3_64bits(loose.data, loose.size);
        size_t count = mender->changed[mend].count;
        if (hash_find(table->rows, loose).first ||
            (count && bsearch(&hash, mender->changed[mend].items, count, sizeof hash, compare)))
            mended |= 1U << mend;
    }
    return mended;
}
