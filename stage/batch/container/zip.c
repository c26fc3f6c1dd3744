/* zip files. libarchive unpacks and checks an entry's data; an entry with no edit is copied as it
 * is packed. A zip's directory is at its end, so a zip from a pipe waits in a temporary file. */
#include "batch/container/coding.h"
#include "batch/container/zip_directory.h"
#include "document/sniff.h"

#include <archive.h>
#include <errno.h>
#include <zlib.h>

enum { PIECE_SIZE = 32 << 10 };

typedef struct {
    Spool file;
    bool borrows_file; /* `file` has the input's own descriptor */
    ZipDirectory directory;
    size_t *by_offset; /* indexes of the entries, in the order of their data */
    size_t count;      /* of the entries that were given out */
    size_t read_to;    /* in `file`: where the last of those ends */
    size_t copied_to;  /* in `file`: the end of what has been copied or replaced */
    size_t written;
    Buffer room; /* for part_view */
} Zip;

static ZipEntry *entry_at(const Zip *zip, size_t index) {
    return &zip->directory.entries.items[zip->by_offset[index]];
}

static SpoolPart packed_data(const Zip *zip, const Item *item) {
    const ZipEntry *entry = entry_at(zip, item->number - 1);
    return (SpoolPart){&zip->file, entry->offset + item->header_size, entry->data.packed_size};
}

/* ---- Reading ---- */

/* Reads to the end even if the file can be read again, since the input has its digest taken. */
static bool read_file(Container *container, Zip *zip) {
    Input *input = container->input;
    struct stat file;
    zip->borrows_file = !input->compression && !input->is_standard &&
                        fstat(input->descriptor, &file) == 0 && S_ISREG(file.st_mode);
    for (Slice piece = container->head; piece.size;
         piece = input_next(input) ? input->piece : SLICE(""))
        if (!zip->borrows_file && !spool_add(&zip->file, piece, container->error))
            return false;
    if (zip->borrows_file)
        zip->file = (Spool){.in_file = input->raw_size, .descriptor = input->descriptor};
    return !input->problem || CONTAINER_FAIL(container, "cannot read: %s", input->problem);
}

static int compare_offsets(const void *left, const void *right, void *entries) {
    size_t one = ((const ZipEntry *)entries)[*(const size_t *)left].offset;
    size_t other = ((const ZipEntry *)entries)[*(const size_t *)right].offset;
    return (one > other) - (one < other);
}

static bool zip_open(Container *container) {
    Zip *zip = container->state;
    if (!read_file(container, zip) || !zip_directory_read(&zip->directory, container, &zip->file))
        return false;
    size_t count = zip->directory.entries.count;
    if (!(zip->by_offset = calloc(count + 1, sizeof *zip->by_offset)))
        return FAIL_MEMORY(container->error);
    for (size_t i = 0; i < count; i++)
        zip->by_offset[i] = i;
    qsort_r(zip->by_offset, count, sizeof *zip->by_offset, compare_offsets,
            zip->directory.entries.items);
    return true;
}

static void zip_close(Container *container) {
    Zip *zip = container->state;
    if (!zip->borrows_file)
        spool_free(&zip->file);
    zip_directory_free(&zip->directory);
    free(zip->by_offset);
    buffer_free(&zip->room);
}

/* Finds the entry's data. Entries that overlap could unpack to far more than their sizes suggest.
 */
static bool locate(Container *container, const ZipEntry *entry, Item *item) {
    Zip *zip = container->state;
    SpoolPart all = {&zip->file, 0, zip->directory.offset};
    SpoolPart rest = part_from(all, smaller(entry->offset, all.size));
    Slice fixed;
    if (!part_view(part_head(rest, ZIP_LOCAL_FIXED_SIZE), &zip->room, &fixed, container->error))
        return false;
    item->header_size = zip_local_header_size(fixed);
    if (entry->offset < zip->read_to || item->header_size == 0 || item->header_size > rest.size ||
        entry->data.packed_size > rest.size - item->header_size)
        return CONTAINER_FAIL(container, "the zip is damaged: %.*s is not where the directory says",
                              SHOWN(entry->name));
    zip->read_to = entry->offset + item->header_size + entry->data.packed_size;
    return true;
}

static NextStatus zip_next(Container *container, Item *item) {
    Zip *zip = container->state;
    if (zip->count == zip->directory.entries.count)
        return NEXT_END;
    const ZipEntry *entry = entry_at(zip, zip->count);
    item->number = ++zip->count;
    buffer_add(&item->name, entry->name);
    const char *name = buffer_text(&item->name);
    if (item->name.failed)
        FAIL_MEMORY(container->error);
    if (item->name.failed || !locate(container, entry, item))
        return NEXT_FAILED;
    bool is_folder = entry->name.size && slice_end(entry->name)[-1] == '/';
    bool is_other = is_folder || entry->is_link || container_is_mac_metadata(name) ||
                    sniff_by_label(name, NULL) == MARKUP_NO;
    item->kind = is_other ? ITEM_OTHER : ITEM_CANDIDATE;
    item->data_size = is_other ? 0 : entry->data.size;
    return NEXT_ITEM;
}

/* One entry as a zip of its own, for libarchive to read. */
typedef struct {
    Buffer header, room;
    bool has_given_header, has_given_end, is_broken;
    SpoolPart rest;
    Error *error;
} LoneEntry;

static la_ssize_t give_bytes(struct archive *archive, void *context, const void **bytes) {
    static const char end[64] = "PK\5\6";
    (void)archive;
    LoneEntry *lone = context;
    Slice piece = buffer_slice(&lone->header);
    if (lone->has_given_header && lone->rest.size) {
        lone->is_broken |=
            !part_view(part_head(lone->rest, PIECE_SIZE), &lone->room, &piece, lone->error);
        lone->rest = part_from(lone->rest, piece.size);
    } else if (lone->has_given_header) {
        piece = (Slice){end, lone->has_given_end ? 0 : sizeof end};
        lone->has_given_end = true;
    }
    lone->has_given_header = true;
    *bytes = piece.data;
    return lone->is_broken ? -1 : (la_ssize_t)piece.size;
}

/* Unpacks more of the entry into `out`, until that has more than `limit` bytes. */
static Decoded unpack_up_to(struct archive *archive, size_t limit, Spool *out, Error *error) {
    while (spool_size(out) <= limit) {
        const void *bytes;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(archive, &bytes, &size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? DECODED_WHOLE : DECODED_DAMAGED;
        if (size && !spool_add(out, (Slice){bytes, size}, error))
            return DECODED_FAILED;
    }
    return DECODED_TOO_LARGE;
}

/* libarchive reads the header's time with mktime, which rewrites the process's time zone. */
static bool read_header(struct archive *archive) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct archive_entry *entry;
    pthread_mutex_lock(&mutex);
    int status = archive_read_next_header(archive, &entry);
    pthread_mutex_unlock(&mutex);
    return status == ARCHIVE_OK;
}

static bool unpack_entry(const Container *container, Item *item, struct archive *archive,
                         LoneEntry *lone, Spool *file) {
    const char *name = buffer_text(&item->name);
    size_t limit = coding_limit(container, lone->rest.size);
    Decoded status = DECODED_DAMAGED;
    if (archive_read_open(archive, lone, NULL, give_bytes, NULL) == ARCHIVE_OK &&
        read_header(archive))
        status = unpack_up_to(archive, smaller(SNIFF_SIZE, limit), file, &item->error);
    if (status == DECODED_TOO_LARGE) {
        item->document = spool_whole(file);
        if (!item_take_file(container, item, name))
            return false;
        if (item->kind == ITEM_OTHER)
            return true;
        status = unpack_up_to(archive, limit, file, &item->error);
    }
    if (lone->is_broken)
        return false;
    const char *reason = archive_error_string(archive);
    if (status == DECODED_DAMAGED && (archive_errno(archive) == ENOMEM || !reason))
        return FAIL_MEMORY(&item->error);
    if (status == DECODED_DAMAGED)
        return ITEM_FAIL(item, "cannot unpack: %.*s", (int)strcspn(reason, "\n"), reason);
    if (status != DECODED_WHOLE)
        return item_fail_decoding(container, item, status, SLICE("compressed"));
    item_set_unpacked(item, file);
    return item_take_file(container, item, name);
}

static bool zip_unpack(const Container *container, Item *item) {
    enum { HAS_DESCRIPTOR = 1 << 3 };
    const Zip *zip = container->state;
    ZipData data = entry_at(zip, item->number - 1)->data;
    if (data.flags & ZIP_IS_ENCRYPTED)
        return ITEM_FAIL(item, "the entry is encrypted");
    LoneEntry lone = {.rest = packed_data(zip, item), .error = &item->error};
    data.flags &= ~(unsigned)(HAS_DESCRIPTOR | ZIP_HAS_UTF8_NAME);
    zip_add_local_header(&lone.header, SLICE(""), &data);
    struct archive *archive = archive_read_new();
    Spool file = {0};
    bool ok = archive && !lone.header.failed &&
              archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK;
    ok = ok ? unpack_entry(container, item, archive, &lone, &file) : FAIL_MEMORY(&item->error);
    archive_read_free(archive);
    spool_free(&file);
    buffer_free(&lone.header);
    buffer_free(&lone.room);
    return ok;
}

/* ---- Writing ---- */

static bool add_to_checksum(void *context, Slice bytes) {
    uint32_t *checksum = context;
    *checksum = (uint32_t)crc32_z(*checksum, (const Bytef *)bytes.data, bytes.size);
    return true;
}

/* An edited entry is deflated unless it was stored. */
static bool is_stored(const Zip *zip, const Item *item) {
    return entry_at(zip, item->number - 1)->data.method == ZIP_STORED;
}

static bool zip_pack(const Container *container, Item *item) {
    if (!item->has_result)
        return true;
    if (!item_pack_file(item) ||
        !spool_play(&item->result, (Sink){add_to_checksum, &item->checksum}, &item->error))
        return false;
    item->result_size = spool_size(&item->result);
    return is_stored(container->state, item) ||
           coding_encode(&deflate_encoder, &item->result, &item->error);
}

static bool copy_up_to(Container *container, size_t offset) {
    Zip *zip = container->state;
    SpoolPart part = {&zip->file, zip->copied_to, offset - zip->copied_to};
    zip->copied_to = offset;
    zip->written += part.size;
    return container_write(container, part);
}

static bool write_result(Container *container, const Item *item, ZipEntry *entry) {
    Zip *zip = container->state;
    Slice old;
    if (!part_view((SpoolPart){&zip->file, entry->offset, item->header_size}, &zip->room, &old,
                   container->error))
        return false;
    entry->is_edited = true;
    entry->data = (ZipData){.flags = entry->data.flags & ZIP_HAS_UTF8_NAME,
                            .method = is_stored(zip, item) ? ZIP_STORED : ZIP_DEFLATED,
                            .checksum = item->checksum,
                            .packed_size = spool_size(&item->result),
                            .size = item->result_size};
    Buffer header = {0};
    zip_add_local_header(&header, old, &entry->data);
    zip->written += header.size + entry->data.packed_size;
    container->edits++;
    bool ok = (!header.failed || FAIL_MEMORY(container->error)) &&
              sink_write(container->output, buffer_slice(&header)) &&
              container_write(container, spool_whole(&item->result));
    buffer_free(&header);
    return ok;
}

/* An entry reaches to the next, and so takes in the descriptor that may follow its data. */
static bool zip_write(Container *container, const Item *item) {
    Zip *zip = container->state;
    ZipEntry *entry = entry_at(zip, item->number - 1);
    size_t end = zip->directory.offset;
    if (item->number < zip->directory.entries.count)
        end = smaller(entry_at(zip, item->number)->offset, end);
    if (!copy_up_to(container, entry->offset))
        return false;
    entry->new_offset = zip->written;
    if (!item->has_result)
        return copy_up_to(container, end);
    zip->copied_to = end;
    return write_result(container, item, entry);
}

static bool zip_finish(Container *container) {
    Zip *zip = container->state;
    if (container->edits == 0)
        return copy_up_to(container, spool_size(&zip->file));
    return zip_directory_write(&zip->directory, container, zip->written);
}

const ContainerType zip_container = {.state_size = sizeof(Zip),
                                     .open = zip_open,
                                     .next = zip_next,
                                     .unpack = zip_unpack,
                                     .pack = zip_pack,
                                     .write = zip_write,
                                     .finish = zip_finish,
                                     .close = zip_close};
