#include "clash.h"

#include "describe.h"
#include "message.h"
#include "output.h"
#include "path.h"
#include "quit.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *output;
    const Entry *entry;
} Claim;

static int by_output(const void *left, const void *right) {
    const Claim *one = left, *other = right;
    int order = strcmp(one->output, other->output);
    return order ? order : (one->entry > other->entry) - (one->entry < other->entry);
}

static bool are_distinct(Claim *claims, size_t count) {
    if (count > 1)
        qsort(claims, count, sizeof *claims, by_output);
    for (size_t i = 1; i < count; i++)
        if (strcmp(claims[i - 1].output, claims[i].output) == 0)
            return FAIL_USAGE("%s and %s would share the output %s", claims[i - 1].entry->path,
                              claims[i].entry->path, claims[i].output);
    return true;
}

/* A file that cannot be found claims nothing, and is reported in its turn. */
static bool claim_itself(Claim *claim) {
    const char *path = claim->entry->path;
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return FAIL(path, "--in-place can replace only a regular file");
    claim->output = realpath(path, NULL);
    return true;
}

static bool claim_in_folder(Claim *claim, const char *folder) {
    const char *path = claim->entry->path;
    claim->output = path_join(folder, path + claim->entry->below);
    struct stat file;
    return stat(claim->output, &file) != 0 || !path_is_same_file(path, claim->output) ||
           FAIL(path, "this is also its output; --in-place replaces files");
}

bool clash_is_input(const Listing *listing, const char *path) {
    struct stat file;
    if (path_is_standard(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (size_t i = 0; i < listing_count(listing); i++)
        if (path_is_same_file(listing_entry(listing, i)->path, path))
            return true;
    return false;
}

static bool is_same_output(const char *one, const char *other) {
    return other && strcmp(one, "/dev/null") != 0 &&
           (strcmp(one, other) == 0 ||
            (!output_is_direct(one) && !path_is_standard(other) && path_is_same_file(other, one)));
}

static bool check_side_files(const Listing *listing, const Plan *plan) {
    const char *rejects = listing->arguments->value[OPTION_REJECTS],
               *report = listing->arguments->value[OPTION_REPORT];
    if (report && clash_is_input(listing, report))
        return FAIL(report, "--report would replace this input");
    if (rejects && clash_is_input(listing, rejects))
        return FAIL(rejects,
                    "--rejects names an input; keep that file outside the folders that are read");
    return !rejects ||
           !(is_same_output(rejects, plan->output) || is_same_output(rejects, report)) ||
           FAIL(rejects, "--rejects needs a file of its own");
}

bool clash_check(const Listing *listing, const Plan *plan) {
    size_t inputs = listing_count(listing);
    if (!check_side_files(listing, plan))
        return false;
    if (plan->output)
        return inputs <= 1 || plan->framing || path_is_standard(plan->output) ||
               FAIL_USAGE("--output takes one document, but there are %zu inputs; --output-dir "
                          "takes many",
                          inputs);
    /* The files of a single folder cannot clash in its mirror, so their claims are not kept. */
    const Arguments *arguments = listing->arguments;
    bool may_clash =
        plan->in_place || arguments->operand_count > 1 || arguments->value[OPTION_FILES_FROM];
    Claim *claims = allocated(calloc(inputs + 1, sizeof *claims));
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < inputs; i++) {
        Claim claim = {.entry = listing_entry(listing, i)};
        if (!claim.entry->cause)
            ok = plan->in_place ? claim_itself(&claim) : claim_in_folder(&claim, plan->folder);
        if (claim.output && may_clash)
            claims[count++] = claim;
        else
            free(claim.output);
    }
    ok = ok && are_distinct(claims, count);
    for (size_t i = 0; i < count; i++)
        free(claims[i].output);
    free(claims);
    return ok;
}

static bool is_spared(void *context, const char *source, const char *what) {
    const Arguments *arguments = *(const Arguments **)context;
    static const OptionId outputs[] = {OPTION_OUTPUT, OPTION_REJECTS, OPTION_REPORT};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        const char *path = arguments->value[outputs[i]];
        if (path && !output_is_direct(path) && path_is_same_file(source, path))
            return FAIL(path, "--%s would replace this %s", option_table[outputs[i]].name, what);
    }
    return true;
}

bool clash_check_sources(const Arguments *arguments, const json_t *statistics) {
    return visit_sources(arguments, statistics, is_spared, &arguments);
}
