#include "match/path_hints.h"

#include "base/name.h"

enum { MOST_PATHS = 5, MOST_SIGHTINGS = 10000, LONGEST_PATH = 300 };

static Slice take_path(Slice *paths) {
    const char *next = memchr(paths->data + 1, ' ', paths->size - 1);
    Slice path = slice_between(paths->data, next ? next : slice_end(*paths));
    *paths = slice_from(*paths, path.size);
    return path;
}

static void add_path(Tally *tally, Slice path) {
    size_t count = 0;
    for (Slice known = buffer_slice(&tally->paths); known.size; count++)
        if (slice_equal(take_path(&known), path))
            return;
    if (count < MOST_PATHS)
        buffer_add(&tally->paths, path);
}

static bool has_like_name(const Target *target, Slice name) {
    FOR_BRANCHES (branch, target->expr) {
        const Step *step = branch_element(branch);
        if (step && slice_equal_caseless(name_local(step->name), name_local(name)))
            return true;
    }
    return false;
}

void tally_sight(Tally *tally, const Target *target, const Ancestors *ancestors) {
    if (tally->sightings == MOST_SIGHTINGS ||
        !has_like_name(target, ancestors_at(ancestors, ancestors->depth - 1)->name))
        return;
    tally->sightings++;
    char path[LONGEST_PATH] = " ";
    size_t size = 1;
    for (size_t i = 0; i < ancestors->depth; i++) {
        Slice name = ancestors_at(ancestors, i)->name;
        if (size + 1 + name.size > sizeof path)
            return;
        path[size++] = '/';
        memcpy(path + size, name.data, name.size);
        size += name.size;
    }
    add_path(tally, (Slice){path, size});
}

void tally_merge(Tally *total, const Tally *part) {
    total->matches += part->matches;

    for (Slice paths = buffer_slice(&part->paths); total->matches == 0 && paths.size;)
        add_path(total, take_path(&paths));
}

void tally_warn_if_unmatched(Tally *tally, const Target *target, const Warnings *warnings) {
    if (tally->matches == 0)
        send_warning(warnings, target->text.place, "the path %s matched nothing%s%s",
                     target->text.text, tally->paths.size ? "; elements of that name are at" : "",
                     buffer_text(&tally->paths));
}
