#include "listing.h"

#include "input.h"
#include "message.h"
#include "path.h"
#include "temporary.h"
#include "walk.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TO_MEASURE = 1000 };

static bool is_folder(const Listing *listing, const Plan *plan, const char *path) {
    bool presumed_file = plan->output && path_is_standard(plan->output) && !plan->framing &&
                         !listing->arguments->value[OPTION_INCLUDE] && walk_takes_by_default(path);
    struct stat file;
    return !presumed_file && !path_is_standard(path) && stat(path, &file) == 0 &&
           S_ISDIR(file.st_mode);
}

static bool add(Listing *listing, const Plan *plan, const char *path) {
    const char *name = path_name(path);
    if (is_folder(listing, plan, path)) {
        if (plan->folder && path_is_same_file(path, plan->folder))
            return FAIL(path, "this is also the output folder; --in-place replaces files");
        listing->folders++;
        walk_folder(listing, path);
    } else if (temporary_has_name(name)) {
        listing->skipped++;
    } else {
        Entry entry = {.path = path, .below = (unsigned)(name - path)};
        array_add(&listing->entries, &entry, sizeof entry);
    }
    return true;
}

static bool read_list(Array *list, const char *path) {
    Input *input = input_new(-1);
    input_open(input, path, false);
    while (input_next(input))
        array_add(list, input->bytes, input->size);
    bool ok = !input->problem || FAIL(input_name(path), "cannot read: %s", input->problem);
    input_close(input);
    input_free(input);
    return ok;
}

static bool add_list(Listing *listing, const Plan *plan, const char *path) {
    Array *list = &listing->list;
    if (!read_list(list, path))
        return false;
    char ending = list->size && memchr(list->data, '\0', list->size) ? '\0' : '\n';
    array_add(list, &ending, 1);
    for (char *name = list->data, *last = name + list->size, *end; name < last; name = end + 1) {
        end = rawmemchr(name, ending);
        *end = '\0';
        if (ending == '\n' && end > name && end[-1] == '\r')
            end[-1] = '\0';
        /* In a list, "-" is a file like any other. */
        if (*name && !add(listing, plan, path_is_standard(name) ? "./-" : name))
            return false;
    }
    return true;
}

bool listing_gather(Listing *listing, const Arguments *arguments, const Plan *plan) {
    *listing = (Listing){.arguments = arguments};
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!add(listing, plan, arguments->operands[i]))
            return false;
    const char *list = arguments->value[OPTION_FILES_FROM];
    if (list ? !add_list(listing, plan, list)
             : !arguments->operand_count && !add(listing, plan, "-"))
        return false;
    return !arguments->value[OPTION_INCLUDE] || listing->folders ||
           FAIL_USAGE("--include applies only to folders, and no INPUT is one");
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing_count(listing); i++)
        if (listing_entry(listing, i)->owned)
            free((char *)listing_entry(listing, i)->path);
    array_free(&listing->entries);
    array_free(&listing->list);
}

size_t listing_bytes(const Listing *listing) {
    if (listing_count(listing) > MOST_TO_MEASURE)
        return 0;
    size_t bytes = 0;
    for (size_t i = 0; i < listing_count(listing); i++) {
        const char *path = listing_entry(listing, i)->path;
        struct stat file;
        if (stat(path_is_standard(path) ? "/dev/stdin" : path, &file) != 0 ||
            !S_ISREG(file.st_mode))
            return 0;
        bytes += (size_t)file.st_size;
    }
    return bytes;
}
