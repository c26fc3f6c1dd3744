#include "source/zip_file.h"

#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { READ_SIZE = 32 << 10 };

bool table_fail_limit(const SourceRead *read, Limit limit, const char *what, Place place) {
    limits_report(read->limits, limit, what, place, read->error);
    read->error->code = XMLENRICH_ERROR_TABLE;
    return false;
}

static Place place_of(const ZipFile *zip) {
    return (Place){.file = zip->name};
}

static bool fail_damaged(const ZipFile *zip) {
    if (archive_errno(zip->archive) == ENOMEM)
        return FAIL_MEMORY(zip->read->error);
    const char *reason = archive_error_string(zip->archive);
    reason = reason ? reason : "it is damaged";
    if (!zip->entry)
        return FAIL_TABLE(zip->read->error, place_of(zip),
                          "the table starts as an .xlsx workbook or a zip does, but is damaged or "
                          "cut short: %.*s",
                          (int)strcspn(reason, "\n"), reason);
    return FAIL_TABLE(zip->read->error, place_of(zip), "cannot unpack %s: %.*s", zip->entry,
                      (int)strcspn(reason, "\n"), reason);
}

/* libarchive only goes forward, so it is opened again for each entry. */
static bool rewind_archive(ZipFile *zip) {
    archive_read_free(zip->archive);
    zip->archive = archive_read_new();
    if (!zip->archive || archive_read_support_format_zip_seekable(zip->archive) != ARCHIVE_OK)
        return FAIL_MEMORY(zip->read->error);
    lseek(zip->descriptor, 0, SEEK_SET);
    return archive_read_open_fd(zip->archive, zip->descriptor, READ_SIZE) == ARCHIVE_OK ||
           fail_damaged(zip);
}

/* Sets `*entry` to NULL after the last. libarchive converts a name to the thread's locale, and
 * reads a time with mktime, which rewrites the process's time zone. */
static bool next_header(ZipFile *zip, struct archive_entry **entry) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    locale_t before = uselocale(zip->utf8);
    int status = archive_read_next_header(zip->archive, entry);
    if (status == ARCHIVE_EOF)
        *entry = NULL;
    uselocale(before);
    pthread_mutex_unlock(&mutex);
    return status >= ARCHIVE_WARN || fail_damaged(zip);
}

static bool list_entry(ZipFile *zip, struct archive_entry *entry) {
    const char *name = archive_entry_pathname(entry);
    Buffer shown = {0};
    if (archive_entry_filetype(entry) == AE_IFREG)
        text_add_presentable(&shown, slice_of(name ? name : "?"));
    Slice copy = {arena_copy(&zip->strings, buffer_slice(&shown)), shown.size};
    bool listed = !shown.failed && copy.data && VECTOR_ADD(zip->entries, copy);
    buffer_free(&shown);
    if (!listed)
        return FAIL_MEMORY(zip->read->error);
    return zip->strings.used <= zip->read->limits->of[LIMIT_HOLD] ||
           table_fail_limit(zip->read, LIMIT_HOLD, "the zip's directory", place_of(zip));
}

bool zip_file_open(ZipFile *zip, int descriptor, const char *name, size_t packed_size,
                   const SourceRead *read) {
    *zip = (ZipFile){.name = name,
                     .read = read,
                     .descriptor = descriptor,
                     .packed_size = packed_size,
                     .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    if (!rewind_archive(zip))
        return false;
    for (struct archive_entry *entry; next_header(zip, &entry);) {
        if (!entry)
            return true;
        if (!list_entry(zip, entry))
            return false;
    }
    return false;
}

void zip_file_close(ZipFile *zip) {
    archive_read_free(zip->archive);
    if (zip->utf8)
        freelocale(zip->utf8);
    free(zip->entries.items);
    arena_free(&zip->strings);
}

size_t zip_file_find(const ZipFile *zip, Slice name) {
    for (size_t i = 0; name.size && i < zip->entries.count; i++)
        if (slice_equal_caseless(zip->entries.items[i], name))
            return i;
    return NO_ENTRY;
}

static bool read_entry(void *context, char *bytes, size_t room, size_t *size) {
    ZipFile *zip = context;
    la_ssize_t count = archive_read_data(zip->archive, bytes, room);
    if (count < 0)
        return fail_damaged(zip);
    *size = (size_t)count;
    zip->unpacked += *size;
    return !expands_too_far(zip->read->limits, zip->packed_size, zip->unpacked) ||
           table_fail_limit(zip->read, LIMIT_EXPANSION, "what the zip unpacks to", place_of(zip));
}

bool zip_file_start(ZipFile *zip, size_t index, ByteSource *bytes) {
    zip->entry = zip->entries.items[index].data;
    if (!rewind_archive(zip))
        return false;
    struct archive_entry *entry = NULL;
    for (size_t i = 0; i <= index; i++) {
        if (!next_header(zip, &entry))
            return false;
        if (!entry)
            return fail_damaged(zip);
    }
    if (archive_entry_is_encrypted(entry))
        return FAIL_TABLE(zip->read->error, place_of(zip),
                          "%s is encrypted; unpack it with its password first", zip->entry);
    *bytes = (ByteSource){.read = read_entry, .context = zip, .name = zip->name, .first_line = 1};
    return true;
}

const char *zip_file_name_inside(const ZipFile *zip, const char *inner) {
    if (!zip->read->names)
        return zip->name;
    Buffer name = {0};
    buffer_format(&name, "%s[%s]", zip->name, inner);
    const char *copy = name.failed ? NULL : arena_copy(zip->read->names, buffer_slice(&name));
    buffer_free(&name);
    return copy;
}
