#include "match/path_hints.h"

#include "base/name.h"

enum { MAX_PATHS = 5, MAX_PATHS_NOTED = 10000, MAX_PATH_SIZE = 300 };

static Slice take_path(Slice *paths) {
    const char *next = memchr(paths->data + 1, ' ', paths->size - 1);
    Slice path = slice_between(paths->data, next ? next : slice_end(*paths));
    *paths = slice_from(*paths, path.size);
    return path;
}

static void add_path(TargetStats *stats, Slice path) {
    size_t count = 0;
    for (Slice known = buffer_slice(&stats->paths); known.size; count++)
        if (slice_equal(take_path(&known), path))
            return;
    if (count < MAX_PATHS)
        buffer_add(&stats->paths, path);
}

static bool has_like_name(const Target *target, Slice name) {
    FOR_BRANCHES (branch, target->expr) {
        const Step *step = branch_element(branch);
        if (step && slice_equal_caseless(name_local(step->name), name_local(name)))
            return true;
    }
    return false;
}

void target_stats_note_path(TargetStats *stats, const Target *target,
                            const OpenElements *open_elements) {
    if (stats->paths_noted == MAX_PATHS_NOTED ||
        !has_like_name(target, open_elements_at(open_elements, open_elements->depth - 1)->name))
        return;
    stats->paths_noted++;
    char path[MAX_PATH_SIZE] = " ";
    size_t size = 1;
    for (size_t i = 0; i < open_elements->depth; i++) {
        Slice name = open_elements_at(open_elements, i)->name;
        if (size + 1 + name.size > sizeof path)
            return;
        path[size++] = '/';
        memcpy(path + size, name.data, name.size);
        size += name.size;
    }
    add_path(stats, (Slice){path, size});
}

void target_stats_add(TargetStats *total, size_t matches, Slice paths) {
    total->matches += matches;
    while (total->matches == 0 && paths.size)
        add_path(total, take_path(&paths));
}

void target_stats_merge(TargetStats *total, const TargetStats *part) {
    target_stats_add(total, part->matches, buffer_slice(&part->paths));
}

void target_stats_warn_if_unmatched(TargetStats *stats, const Target *target,
                                    const Warnings *warnings) {
    if (stats->matches == 0)
        send_warning(warnings, target->text.place, "the path %s matched nothing%s%s",
                     target->text.text, stats->paths.size ? "; elements of that name are at" : "",
                     buffer_text(&stats->paths));
}
