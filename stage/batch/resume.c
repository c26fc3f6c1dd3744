#include "batch/resume.h"

#include "io/fd.h"
#include "io/output.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { NUMBER_DIGITS = 16, LINE_SIZE = 3 * NUMBER_DIGITS + 1 };

char *resume_record_path(const BatchSettings *settings) {
    return settings->folder ? path_join(settings->folder, RESUME_RECORD_NAME)
                            : path_beside(settings->output, RESUME_RECORD_NAME);
}

static uint64_t hash_name(const char *name) {
    Digest digest = {0};
    digest_add(&digest, slice_of(name));
    return digest.low;
}

ResumeEntry resume_entry(const char *name, Digest lookups, Digest input, Digest output) {
    ResumeEntry entry = {.name = hash_name(name), .digest = lookups};
    digest_add_digest(&entry.digest, input);
    digest_add_digest(&entry.digest, output);
    return entry;
}

static Slice format_line(ResumeEntry entry, char line[LINE_SIZE + 1]) {
    snprintf(line, LINE_SIZE + 1, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "\n", entry.name,
             entry.digest.high, entry.digest.low);
    return (Slice){line, LINE_SIZE};
}

static uint64_t parse_number(const char *digits) {
    char text[NUMBER_DIGITS + 1] = "";
    memcpy(text, digits, NUMBER_DIGITS);
    return strtoull(text, NULL, 16);
}

/* A crash can leave part of a line, or zeros, in front of the next whole one. So an entry is the
 * digits just before a line end, and one that is damaged merely fits no file. */
static bool parse_lines(ResumeRecord *record, Slice text) {
    for (const char *end; (end = memchr(text.data, '\n', text.size));) {
        if (end + 1 - text.data >= LINE_SIZE) {
            const char *line = end + 1 - LINE_SIZE;
            ResumeEntry entry = {.name = parse_number(line),
                                 .digest.high = parse_number(line + NUMBER_DIGITS),
                                 .digest.low = parse_number(end - NUMBER_DIGITS),
                                 .line = record->entries.count};
            if (!VECTOR_ADD(record->entries, entry))
                return false;
        }
        text = slice_between(end + 1, slice_end(text));
    }
    return true;
}

static int by_name(const void *left, const void *right) {
    uint64_t one = ((const ResumeEntry *)left)->name, other = ((const ResumeEntry *)right)->name;
    return (one > other) - (one < other);
}

static int by_name_and_line(const void *left, const void *right) {
    const ResumeEntry *one = left, *other = right;
    int order = by_name(one, other);
    return order ? order : (one->line > other->line) - (one->line < other->line);
}

/* Keeps the latest entry of each name, and returns how many others there were. */
static size_t drop_superseded(ResumeRecord *record) {
    ResumeEntry *all = record->entries.items;
    size_t count = record->entries.count, kept = 0;
    if (count > 1)
        qsort(all, count, sizeof *all, by_name_and_line);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || all[i].name != all[i + 1].name)
            all[kept++] = all[i];
    record->entries.count = kept;
    return count - kept;
}

static bool fail(const ResumeRecord *record, const char *verb, Error *error) {
    return FAIL(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = record->path},
                "cannot %s the record for %s: %s", verb, SETTING("resume"), strerror(errno));
}

static bool read_entries(ResumeRecord *record, Error *error) {
    enum { PIECE_SIZE = 1 << 16 };
    Buffer text = {0};
    ssize_t size = 0;
    for (char *room; (room = buffer_room(&text, PIECE_SIZE)) &&
                     (size = fd_read(record->descriptor, room, PIECE_SIZE)) > 0;)
        text.size += (size_t)size;
    bool ok = size >= 0 || fail(record, "read", error);
    if (ok && (text.failed || !parse_lines(record, buffer_slice(&text))))
        ok = FAIL_MEMORY(error);
    buffer_free(&text);
    return ok;
}

static bool rewrite(const ResumeRecord *record, AtomicFileList *unfinished, Error *error) {
    Buffer text = {0};
    char line[LINE_SIZE + 1];
    FOR_EACH (entry, record->entries)
        buffer_add(&text, format_line(*entry, line));
    Output output;
    bool written = output_open(&output, record->path, (OutputOptions){.unfinished = unfinished}) &&
                   !text.failed && output_write(&output, buffer_slice(&text));
    buffer_free(&text);
    if (output_close(&output, written))
        return true;
    return output.broken ? error_export(error, &output.error) : FAIL_MEMORY(error);
}

/* Other batches may be adding to the same record, each with its own output in this folder. */
static bool open_for_adding(ResumeRecord *record, Readers readers, Error *error) {
    int created = permissions_create(record->path, readers);
    if (created >= 0)
        close(created);
    else if (errno != EEXIST)
        return fail(record, "write", error);
    record->descriptor = open(record->path, O_RDWR | O_APPEND | O_CLOEXEC);
    return record->descriptor >= 0 || fail(record, "write", error);
}

bool resume_open(ResumeRecord *record, const char *path, Readers readers,
                 AtomicFileList *unfinished, Error *error) {
    *record = (ResumeRecord){.path = path, .descriptor = -1};
    if (!open_for_adding(record, readers, error) || !read_entries(record, error))
        return false;
    size_t superseded = drop_superseded(record);
    if (superseded <= record->entries.count)
        return true;
    close(record->descriptor);
    record->descriptor = -1;
    return rewrite(record, unfinished, error) && open_for_adding(record, readers, error);
}

void resume_close(ResumeRecord *record) {
    if (record->descriptor >= 0)
        close(record->descriptor);
    free(record->entries.items);
}

const ResumeEntry *resume_find(const ResumeRecord *record, const char *name) {
    ResumeEntry wanted = {.name = hash_name(name)};
    return record->entries.count ? bsearch(&wanted, record->entries.items, record->entries.count,
                                           sizeof wanted, by_name)
                                 : NULL;
}

bool resume_add(const ResumeRecord *record, ResumeEntry entry, Error *error) {
    char line[LINE_SIZE + 1];
    return fd_write(record->descriptor, format_line(entry, line)) || fail(record, "write", error);
}

bool resume_digest_file(const char *path, Hasher *hasher, Digest *digest) {
    struct stat file;
    int descriptor =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    char piece[1 << 16];
    ssize_t size;
    while ((size = fd_read(descriptor, piece, sizeof piece)) > 0)
        hasher_add(hasher, (Slice){piece, (size_t)size});
    close(descriptor);
    *digest = hasher_finish(hasher);
    return size == 0;
}
