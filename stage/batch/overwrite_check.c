#include "batch/overwrite_check.h"

#include "io/identity.h"
#include "io/output.h"
#include "io/path.h"

#include <unistd.h>

/* A file that is written for the whole batch. */
typedef struct {
    const char *path, *option;
    FileIdentity identity;
    bool is_direct;  /* it is written as it is, with no rename */
    bool into_inode; /* it is written where it lies, so its other hard links change too */
    bool comes_last; /* it is written once all the documents are */
} BatchOutput;

/* The output of one document. */
typedef struct {
    Digest place;
    const InputEntry *entry;
} DocumentOutput;

enum { MAX_BATCH_OUTPUTS = 4 + SIDE_COUNT };

typedef struct {
    const BatchSettings *settings;
    Error *error;
    FolderCache cache;
    BatchOutput outputs[MAX_BATCH_OUTPUTS];
    size_t output_count;
    bool makes_file;                  /* one of those outputs may be a new file */
    const BatchOutput *main_output;   /* the output that all documents share, or NULL */
    VECTOR(DocumentOutput) documents; /* sorted by place, once all are there */
} OverwriteCheck;

#define REFUSE(check, path, ...) FAIL_CONFIG((check)->error, (Place){.file = (path)}, __VA_ARGS__)

static bool identify(OverwriteCheck *check, const char *path, int standard,
                     FileIdentity *identity) {
    if (standard >= 0 && path_is_standard(path)) {
        *identity = identity_of_descriptor(standard);
        return true;
    }
    return identity_of_path(identity, path, &check->cache) || FAIL_MEMORY(check->error);
}

static bool is_regular_or_missing(const FileIdentity *identity) {
    return !identity->exists || S_ISREG(identity->file.st_mode);
}

static bool shares_inode(const FileIdentity *one, const FileIdentity *other) {
    return one->exists && other->exists && is_same_file(&one->file, &other->file);
}

static bool would_change(const BatchOutput *output, const FileIdentity *file) {
    bool any_link_counts = output->into_inode || file->is_nameless;
    return is_regular_or_missing(file) &&
           (digest_equal(output->identity.place, file->place) ||
            (any_link_counts && shares_inode(&output->identity, file)));
}

static const char *name_of(const BatchOutput *output) {
    return path_is_standard(output->path) ? "standard output" : output->option;
}

/* ---- What is written ---- */

/* The report comes last, so it may follow the documents in a stream; any other would mix in. */
static bool are_one_file(const BatchOutput *earlier, const BatchOutput *later) {
    if (!earlier->is_direct || !later->is_direct)
        return would_change(earlier, &later->identity) || would_change(later, &earlier->identity);
    return !later->comes_last && shares_inode(&earlier->identity, &later->identity) &&
           !S_ISCHR(later->identity.file.st_mode);
}

/* `given` has its `path`, which may be NULL, its `option`, and how it is written. */
static bool add_batch_output(OverwriteCheck *check, BatchOutput given) {
    const char *path = given.path;
    if (!path)
        return true;
    BatchOutput *output = &check->outputs[check->output_count++];
    *output = given;
    output->is_direct = output_is_direct(path);
    output->into_inode |= output->is_direct;
    check->makes_file |= !output->is_direct;
    if (!identify(check, path, STDOUT_FILENO, &output->identity))
        return false;
    for (const BatchOutput *earlier = check->outputs; earlier < output; earlier++)
        if (are_one_file(earlier, output))
            return REFUSE(check, path, "%s needs a file of its own, but %s writes this one",
                          given.option, name_of(earlier));
    return true;
}

static bool add_document_output(OverwriteCheck *check, const InputEntry *entry) {
    const BatchSettings *settings = check->settings;
    char *mirrored =
        settings->folder ? path_join(settings->folder, entry->path + entry->below) : NULL;
    if (settings->folder && !mirrored)
        return FAIL_MEMORY(check->error);
    FileIdentity identity;
    bool ok = identify(check, mirrored ? mirrored : entry->path, -1, &identity);
    for (size_t i = 0; ok && mirrored && i < check->output_count; i++)
        if (would_change(&check->outputs[i], &identity))
            ok = REFUSE(check, mirrored, "%s needs a file of its own, but this is the output of %s",
                        name_of(&check->outputs[i]), entry->path);
    free(mirrored);
    if (ok && settings->in_place && !is_regular_or_missing(&identity))
        return REFUSE(check, entry->path, "%s can replace only a regular file",
                      SETTING("in-place"));
    /* A file that cannot be found has no output, and is reported in its turn. */
    if (!ok || (settings->in_place && !identity.exists) || !is_regular_or_missing(&identity))
        return ok;
    return VECTOR_ADD(check->documents, (DocumentOutput){identity.place, entry}) ||
           FAIL_MEMORY(check->error);
}

static int by_place(const void *left, const void *right) {
    return memcmp(&((const DocumentOutput *)left)->place, &((const DocumentOutput *)right)->place,
                  sizeof(Digest));
}

static int by_place_and_order(const void *left, const void *right) {
    const DocumentOutput *one = left, *other = right;
    int order = by_place(one, other);
    return order ? order : (one->entry > other->entry) - (one->entry < other->entry);
}

static bool add_document_outputs(OverwriteCheck *check, const InputList *inputs) {
    FOR_EACH (entry, inputs->entries)
        if (!entry->cause && !add_document_output(check, entry))
            return false;
    const DocumentOutput *all = check->documents.items;
    if (check->documents.count > 1)
        qsort(check->documents.items, check->documents.count, sizeof *all, by_place_and_order);
    for (size_t i = 1; i < check->documents.count; i++) {
        if (by_place(&all[i - 1], &all[i]) != 0)
            continue;
        const char *folder = check->settings->folder;
        const InputEntry *entry = all[i].entry;
        return REFUSE(check, NULL, "%s and %s would share the output %s%s%s",
                      all[i - 1].entry->path, entry->path, folder ? folder : "",
                      folder && !path_ends_with(folder, "/") ? "/" : "",
                      entry->path + (folder ? entry->below : 0));
    }
    return true;
}

/* The document whose output takes the place of `file`, or NULL. */
static const InputEntry *find_writer(const OverwriteCheck *check, const FileIdentity *file) {
    DocumentOutput wanted = {.place = file->place};
    const DocumentOutput *found = check->documents.count
                                      ? bsearch(&wanted, check->documents.items,
                                                check->documents.count, sizeof wanted, by_place)
                                      : NULL;
    return found ? found->entry : NULL;
}

/* ---- What is read ---- */

static bool refuse_change(const OverwriteCheck *check, const BatchOutput *output, const char *path,
                          const char *what) {
    return REFUSE(check, input_name(path), "%s would %s this %s", name_of(output),
                  output->is_direct ? "be written into" : "replace", what);
}

static bool check_read_file(OverwriteCheck *check, const char *path, int standard,
                            const char *what) {
    FileIdentity file;
    if (!identify(check, path, standard, &file))
        return false;
    for (size_t i = 0; i < check->output_count; i++)
        if (would_change(&check->outputs[i], &file))
            return refuse_change(check, &check->outputs[i], path, what);
    const InputEntry *writer = find_writer(check, &file);
    return !writer || REFUSE(check, input_name(path), "the output of %s would replace this %s",
                             writer->path, what);
}

static bool check_document(OverwriteCheck *check, const InputEntry *entry, CheckedInputs *checked) {
    FileIdentity file;
    if (!identify(check, entry->path, STDIN_FILENO, &file))
        return false;
    readers_narrow(&checked->readers, entry->readers);
    if (file.exists && check->makes_file)
        readers_add(&checked->readers, path_is_standard(entry->path) ? NULL : entry->path,
                    &file.file);
    for (const BatchOutput *output = check->outputs; output < check->outputs + check->output_count;
         output++) {
        if (!would_change(output, &file))
            continue;
        if (output != check->main_output || output->is_direct)
            return refuse_change(check, output, entry->path, "input");
        checked->replaces_input = true;
    }
    const InputEntry *writer = check->settings->folder ? find_writer(check, &file) : NULL;
    if (writer == entry)
        return REFUSE(check, entry->path, "this is also its output; %s replaces files",
                      SETTING("in-place"));
    return !writer ||
           REFUSE(check, entry->path, "the output of %s would replace this input", writer->path);
}

/* Whether any output could be an input, or needs to know who may read the inputs. */
static bool writes_files(const OverwriteCheck *check) {
    for (size_t i = 0; i < check->output_count; i++)
        if (is_regular_or_missing(&check->outputs[i].identity))
            return true;
    return !check->main_output;
}

static bool check_reads(OverwriteCheck *check, const InputList *inputs,
                        const LookupFiles *lookup_files, CheckedInputs *checked) {
    const char *list = check->settings->files_from;
    FOR_EACH (file, *lookup_files)
        if (!check_read_file(check, file->path, -1, file->what))
            return false;
    if (list && !check_read_file(check, list, STDIN_FILENO, "list of inputs"))
        return false;
    FOR_EACH (entry, inputs->entries)
        if (!entry->cause && !check_document(check, entry, checked))
            return false;
    return true;
}

/* A folder that is enriched in place often holds the configuration, and may hold an XML table. */
static bool leave_out_lookup_files(OverwriteCheck *check, InputList *inputs,
                                   const LookupFiles *files) {
    Digest *places = calloc(files->count + 1, sizeof *places);
    if (!places)
        return FAIL_MEMORY(check->error);
    bool ok = true;
    FileIdentity identity;
    for (size_t i = 0; ok && i < files->count; i++)
        if ((ok = identify(check, files->items[i].path, -1, &identity)))
            places[i] = identity.place;
    Warnings warnings = batch_warnings(check->settings);
    size_t kept = 0;
    FOR_EACH (entry, inputs->entries) {
        ok = ok && identify(check, entry->path, -1, &identity);
        size_t own = 0;
        while (ok && own < files->count && !digest_equal(places[own], identity.place))
            own++;
        if (ok && own < files->count)
            send_warning(&warnings, (Place){.file = entry->path},
                         "%s leaves this file alone, since it is a lookup's %s",
                         SETTING("in-place"), files->items[own].what);
        else
            inputs->entries.items[kept++] = *entry;
    }
    inputs->entries.count = kept;
    free(places);
    return ok;
}

static bool add_outputs(OverwriteCheck *check, const InputList *inputs, const char *record) {
    const BatchSettings *settings = check->settings;
    check->main_output = settings->output ? check->outputs : NULL;
    const BatchOutput given[] = {
        {settings->output, .option = SETTING("output")},
        {settings->report, .option = SETTING_AS("report", "the report"), .comes_last = true},
        {settings->rejects, .option = SETTING("rejects"), .into_inode = true},
        {record, .option = SETTING("resume"), .into_inode = true}};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(given); i++)
        ok = add_batch_output(check, given[i]);
    for (SideKind i = 0; ok && i < SIDE_COUNT; i++)
        ok = add_batch_output(
            check, (BatchOutput){settings->side_files[i], .option = side_file_setting(i)});
    return ok && (settings->output || add_document_outputs(check, inputs));
}

bool overwrite_check(InputList *inputs, const LookupFiles *lookup_files, const char *record,
                     const BatchSettings *settings, CheckedInputs *checked, Error *error) {
    OverwriteCheck check = {.settings = settings, .error = error};
    *checked = (CheckedInputs){.replaces_input = settings->in_place};
    bool ok = (!settings->in_place || leave_out_lookup_files(&check, inputs, lookup_files)) &&
              add_outputs(&check, inputs, record) &&
              (!writes_files(&check) || check_reads(&check, inputs, lookup_files, checked));
    folder_cache_free(&check.cache);
    free(check.documents.items);
    return ok;
}
