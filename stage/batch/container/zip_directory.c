#include "batch/container/zip_directory.h"

#define LOCAL_MAGIC SLICE("PK\3\4")
#define CENTRAL_MAGIC SLICE("PK\1\2")
#define END_MAGIC SLICE("PK\5\6")
#define END64_MAGIC SLICE("PK\6\6")
#define LOCATOR_MAGIC SLICE("PK\6\7")

/* Offsets of the fields that both kinds of header have, from the first of them. */
enum { VERSION = 0, FLAGS = 2, METHOD = 4, CHECKSUM = 10, PACKED_SIZE = 14, SIZE = 18 };
enum { NAME_SIZE = 22, EXTRA_SIZE = 24 };

/* Offsets within the records. */
enum { LOCAL_COMMON = 4, CENTRAL_COMMON = 6 };
enum { CENTRAL_COMMENT_SIZE = 32, CENTRAL_DISK = 34, CENTRAL_OFFSET = 42, CENTRAL_FIXED_SIZE = 46 };
enum { CENTRAL_SYSTEM = 5, CENTRAL_MODE = 40 };
enum { END_DISK = 4, END_SIZE = 12, END_OFFSET = 16, END_COMMENT_SIZE = 20, END_FIXED_SIZE = 22 };
enum { END64_DISK = 16, END64_SIZE = 40, END64_OFFSET = 48, END64_FIXED_SIZE = 56 };
enum { LOCATOR_OFFSET = 8, LOCATOR_SIZE = 20 };

enum { SYSTEM_UNIX = 3 };
enum { EXTRA_ZIP64 = 1, EXTRA_AES = 0x9901, VERSION_DEFLATE = 20, VERSION_ZIP64 = 45 };

/* Numbers are little-endian. */
static size_t get(const char *at, size_t size) {
    size_t number = 0;
    while (size--)
        number = number << 8 | (unsigned char)at[size];
    return number;
}

static void set(char *at, size_t size, size_t number) {
    for (size_t i = 0; i < size; i++, number >>= 8)
        at[i] = (char)number;
}

static void add(Buffer *out, size_t size, size_t number) {
    char bytes[sizeof number];
    set(bytes, size, number);
    buffer_add(out, (Slice){bytes, size});
}

/* Takes the first field off a header's `*extra`, with its tag and size. Empty if there is none. */
static Slice take_extra(Slice *extra) {
    if (extra->size < 4 || 4 + get(extra->data + 2, 2) > extra->size)
        return SLICE("");
    Slice field = slice_head(*extra, 4 + get(extra->data + 2, 2));
    *extra = slice_from(*extra, field.size);
    return field;
}

/* ---- Reading ---- */

static bool fail_damaged(Container *container) {
    return CONTAINER_FAIL(container, "the zip's directory is damaged");
}

static void read_zip64_extra(ZipEntry *entry, Slice extra) {
    size_t *numbers[] = {&entry->data.size, &entry->data.packed_size, &entry->offset};
    for (Slice field; (field = take_extra(&extra)).size;) {
        if (get(field.data, 2) != EXTRA_ZIP64)
            continue;
        field = slice_from(field, 4);
        for (size_t i = 0; i < COUNT_OF(numbers) && field.size >= 8; i++)
            if (*numbers[i] == UINT32_MAX) {
                *numbers[i] = get(field.data, 8);
                field = slice_from(field, 8);
            }
    }
}

static bool read_entries(ZipDirectory *directory, Container *container) {
    for (Slice rest = buffer_slice(&directory->text); rest.size;) {
        if (rest.size < CENTRAL_FIXED_SIZE || !slice_starts(rest, CENTRAL_MAGIC))
            return fail_damaged(container);
        const char *common = rest.data + CENTRAL_COMMON;
        size_t name_size = get(common + NAME_SIZE, 2), extra_size = get(common + EXTRA_SIZE, 2);
        size_t size =
            CENTRAL_FIXED_SIZE + name_size + extra_size + get(rest.data + CENTRAL_COMMENT_SIZE, 2);
        if (size > rest.size)
            return fail_damaged(container);
        ZipEntry entry = {.header = slice_head(rest, size),
                          .name = {rest.data + CENTRAL_FIXED_SIZE, name_size},
                          .offset = get(rest.data + CENTRAL_OFFSET, 4),
                          .data = {.flags = (unsigned)get(common + FLAGS, 2),
                                   .method = (unsigned)get(common + METHOD, 2),
                                   .checksum = (uint32_t)get(common + CHECKSUM, 4),
                                   .packed_size = get(common + PACKED_SIZE, 4),
                                   .size = get(common + SIZE, 4)}};
        entry.is_link =
            rest.data[CENTRAL_SYSTEM] == SYSTEM_UNIX && S_ISLNK(get(rest.data + CENTRAL_MODE, 2));
        read_zip64_extra(&entry, (Slice){slice_end(entry.name), extra_size});
        if (!VECTOR_ADD(directory->entries, entry))
            return FAIL_MEMORY(container->error);
        rest = slice_from(rest, size);
    }
    return true;
}

/* Where the record that ends a zip starts in `tail`, or NULL. Zeros may pad the zip. */
static const char *find_end(Slice tail) {
    size_t padded_from = tail.size;
    while (padded_from && tail.data[padded_from - 1] == '\0')
        padded_from--;
    for (size_t left = END_FIXED_SIZE; left <= tail.size; left++) {
        Slice end = slice_from(tail, tail.size - left);
        if (!slice_starts(end, END_MAGIC))
            continue;
        size_t size = END_FIXED_SIZE + get(end.data + END_COMMENT_SIZE, 2);
        if (size <= left && tail.size - left + size >= padded_from)
            return end.data;
    }
    return NULL;
}

/* Reads the records that end the zip, and sets `*size` to the directory's. */
static bool read_end(ZipDirectory *directory, Container *container, SpoolPart file, Buffer *room,
                     size_t *size) {
    enum { MAX_TAIL = LOCATOR_SIZE + END_FIXED_SIZE + UINT16_MAX };
    Slice tail;
    size_t end_offset = file.size - smaller(file.size, MAX_TAIL);
    if (!part_view(part_from(file, end_offset), room, &tail, container->error))
        return false;
    const char *end = find_end(tail);
    if (!end)
        return CONTAINER_FAIL(container, "the zip is cut short or damaged: it has no directory");
    end_offset += (size_t)(end - tail.data);
    buffer_add(&directory->comment, (Slice){end + END_FIXED_SIZE, get(end + END_COMMENT_SIZE, 2)});
    size_t disk = get(end + END_DISK, 2);
    *size = get(end + END_SIZE, 4);
    directory->offset = get(end + END_OFFSET, 4);
    directory->is_zip64 = end - tail.data >= LOCATOR_SIZE &&
                          slice_starts(slice_between(end - LOCATOR_SIZE, end), LOCATOR_MAGIC);
    if (directory->is_zip64) {
        end_offset = smaller(get(end - LOCATOR_SIZE + LOCATOR_OFFSET, 8), end_offset);
        Slice end64;
        if (!part_view(part_head(part_from(file, end_offset), END64_FIXED_SIZE), room, &end64,
                       container->error))
            return false;
        if (end64.size < END64_FIXED_SIZE || !slice_starts(end64, END64_MAGIC))
            return fail_damaged(container);
        disk = get(end64.data + END64_DISK, 4);
        *size = get(end64.data + END64_SIZE, 8);
        directory->offset = get(end64.data + END64_OFFSET, 8);
    }
    if (disk)
        return CONTAINER_FAIL(container, "this is one part of a split zip, which cannot be read");
    return (*size <= end_offset && directory->offset == end_offset - *size) ||
           fail_damaged(container);
}

static bool add_to_buffer(void *buffer, Slice bytes) {
    buffer_add(buffer, bytes);
    return true;
}

bool zip_directory_read(ZipDirectory *directory, Container *container, const Spool *file) {
    Buffer room = {0};
    size_t size = 0;
    bool ok = read_end(directory, container, spool_whole(file), &room, &size) &&
              part_play((SpoolPart){file, directory->offset, size},
                        (Sink){add_to_buffer, &directory->text}, container->error);
    buffer_free(&room);
    if (directory->text.failed || directory->comment.failed)
        return FAIL_MEMORY(container->error);
    return ok && read_entries(directory, container);
}

void zip_directory_free(ZipDirectory *directory) {
    buffer_free(&directory->text);
    buffer_free(&directory->comment);
    free(directory->entries.items);
}

size_t zip_local_header_size(Slice bytes) {
    if (bytes.size < ZIP_LOCAL_FIXED_SIZE || !slice_starts(bytes, LOCAL_MAGIC))
        return 0;
    const char *common = bytes.data + LOCAL_COMMON;
    return ZIP_LOCAL_FIXED_SIZE + get(common + NAME_SIZE, 2) + get(common + EXTRA_SIZE, 2);
}

/* ---- Writing ---- */

/* Appends the header `old`, with new `data` and, in the directory, a new `offset`. */
static void add_header(Buffer *out, Slice old, const ZipData *data, size_t offset) {
    bool is_central = slice_starts(old, CENTRAL_MAGIC);
    size_t start = out->size, common_at = is_central ? CENTRAL_COMMON : LOCAL_COMMON;
    size_t extra_at = (is_central ? CENTRAL_FIXED_SIZE : ZIP_LOCAL_FIXED_SIZE) +
                      get(old.data + common_at + NAME_SIZE, 2);
    Slice extra = {old.data + extra_at, get(old.data + common_at + EXTRA_SIZE, 2)};
    bool has_wide_sizes = larger(data->size, data->packed_size) >= UINT32_MAX;
    bool has_wide_offset = offset >= UINT32_MAX;
    buffer_add(out, slice_head(old, extra_at));
    if (has_wide_sizes || has_wide_offset) {
        add(out, 2, EXTRA_ZIP64);
        add(out, 2, (has_wide_sizes ? 16U : 0) + (has_wide_offset ? 8U : 0));
        add(out, has_wide_sizes ? 8 : 0, data->size);
        add(out, has_wide_sizes ? 8 : 0, data->packed_size);
        add(out, has_wide_offset ? 8 : 0, offset);
    }
    for (Slice field; (field = take_extra(&extra)).size;) {
        size_t tag = get(field.data, 2);
        if (tag != EXTRA_ZIP64 && (tag != EXTRA_AES || data->flags & ZIP_IS_ENCRYPTED))
            buffer_add(out, field);
    }
    size_t extra_size = out->size + extra.size - start - extra_at;
    buffer_add(out, slice_between(extra.data, slice_end(old)));
    out->failed |= extra_size > UINT16_MAX;
    if (out->failed)
        return;
    char *header = out->data + start, *common = header + common_at;
    size_t version = data->method == ZIP_DEFLATED ? VERSION_DEFLATE : 0;
    if (has_wide_sizes || has_wide_offset)
        version = VERSION_ZIP64;
    set(common + VERSION, 1, larger(get(common + VERSION, 1), version));
    set(common + FLAGS, 2, data->flags);
    set(common + METHOD, 2, data->method);
    set(common + CHECKSUM, 4, data->checksum);
    set(common + PACKED_SIZE, 4, has_wide_sizes ? UINT32_MAX : data->packed_size);
    set(common + SIZE, 4, has_wide_sizes ? UINT32_MAX : data->size);
    set(common + EXTRA_SIZE, 2, extra_size);
    if (is_central) {
        set(header + CENTRAL_DISK, 2, 0);
        set(header + CENTRAL_OFFSET, 4, smaller(offset, UINT32_MAX));
    }
}

void zip_add_local_header(Buffer *out, Slice old, const ZipData *data) {
    static const char blank[ZIP_LOCAL_FIXED_SIZE + 1] = {
        'P', 'K', 3, 4, [LOCAL_COMMON + NAME_SIZE] = 1, [ZIP_LOCAL_FIXED_SIZE] = '-'};
    add_header(out, old.size ? old : (Slice){blank, sizeof blank}, data, 0);
}

static void add_end(Buffer *out, const ZipDirectory *directory, size_t offset, size_t size) {
    size_t count = directory->entries.count;
    if (directory->is_zip64 || count > UINT16_MAX || larger(offset, size) >= UINT32_MAX) {
        buffer_add(out, END64_MAGIC);
        add(out, 8, END64_FIXED_SIZE - END64_MAGIC.size - 8);
        add(out, 2, VERSION_ZIP64); /* that made the zip */
        add(out, 2, VERSION_ZIP64); /* that is needed */
        add(out, 8, 0);             /* the numbers of two disks */
        add(out, 8, count);         /* on this disk */
        add(out, 8, count);
        add(out, 8, size);
        add(out, 8, offset);
        buffer_add(out, LOCATOR_MAGIC);
        add(out, 4, 0);
        add(out, 8, offset + size);
        add(out, 4, 1); /* the count of disks */
    }
    buffer_add(out, END_MAGIC);
    add(out, 4, 0);
    add(out, 2, smaller(count, UINT16_MAX));
    add(out, 2, smaller(count, UINT16_MAX));
    add(out, 4, smaller(size, UINT32_MAX));
    add(out, 4, smaller(offset, UINT32_MAX));
    add(out, 2, directory->comment.size);
    buffer_add(out, buffer_slice(&directory->comment));
}

static bool flush(Buffer *text, Container *container) {
    Slice bytes = buffer_slice(text);
    text->size = 0;
    return text->failed ? FAIL_MEMORY(container->error) : sink_write(container->output, bytes);
}

bool zip_directory_write(const ZipDirectory *directory, Container *container, size_t offset) {
    Buffer text = {0};
    size_t size = 0;
    bool ok = true;
    FOR_EACH (entry, directory->entries) {
        if (entry->is_edited || entry->new_offset != entry->offset)
            add_header(&text, entry->header, &entry->data, entry->new_offset);
        else
            buffer_add(&text, entry->header);
        size += text.size;
        if (!(ok = flush(&text, container)))
            break;
    }
    add_end(&text, directory, offset, size);
    ok = ok && flush(&text, container);
    buffer_free(&text);
    return ok;
}
