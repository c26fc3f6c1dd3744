/* tar files. libarchive reads the entries, and each byte that it is given is kept for the output,
 * so an entry's headers stay as they were, but for the size of one that is edited. */
#include "base/text.h"
#include "batch/container/coding.h"
#include "document/sniff.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>

enum { SIZE_AT = 124, SIZE_SIZE = 12, TYPE_AT = 156, COPIED_PIECE_SIZE = 512 << 10 };

typedef enum { TAR_AT_HEADER, TAR_IN_COPIED_ENTRY, TAR_PAST_ENTRIES } TarPlace;

typedef struct {
    struct archive *archive;
    Slice piece;      /* read from the input, and not yet given to libarchive */
    Spool given;      /* to libarchive, since the last item */
    size_t offset;    /* how many bytes libarchive was given in all */
    size_t data_end;  /* the offset up to which libarchive will surely read */
    bool is_broken;   /* the container's error says why */
    bool has_run_out; /* libarchive asked for more than there is */
    TarPlace place;
    size_t count; /* of entries */
} Tar;

static size_t padding_of(size_t size) {
    return (TAR_BLOCK_SIZE - size % TAR_BLOCK_SIZE) % TAR_BLOCK_SIZE;
}

/* ---- Reading ---- */

/* Takes up to `size` bytes off the input; none at its end. */
static bool take_bytes(Container *container, size_t size, Slice *bytes) {
    Tar *tar = container->state;
    Input *input = container->input;
    if (tar->piece.size == 0 && input_next(input))
        tar->piece = input->piece;
    *bytes = slice_head(tar->piece, size);
    tar->piece = slice_from(tar->piece, bytes->size);
    return !input->problem || CONTAINER_FAIL(container, "cannot read: %s", input->problem);
}

/* Gives no byte of the next entry before libarchive needs it, so `given` ends with the entry. */
static la_ssize_t give_bytes(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    Container *container = context;
    Tar *tar = container->state;
    size_t wanted = tar->data_end > tar->offset ? tar->data_end - tar->offset
                                                : TAR_BLOCK_SIZE - tar->offset % TAR_BLOCK_SIZE;
    Slice piece;
    tar->is_broken |=
        !take_bytes(container, wanted, &piece) || !spool_add(&tar->given, piece, container->error);
    tar->has_run_out = piece.size == 0;
    tar->offset += piece.size;
    *bytes = piece.data;
    return tar->is_broken ? -1 : (la_ssize_t)piece.size;
}

static bool fail_in_libarchive(Container *container) {
    const Tar *tar = container->state;
    const char *reason = archive_error_string(tar->archive);
    if (tar->is_broken)
        return false;
    if (archive_errno(tar->archive) == ENOMEM || !reason)
        return FAIL_MEMORY(container->error);
    if (tar->has_run_out)
        return CONTAINER_FAIL(container, "the tar is cut short, at byte %zu", tar->offset);
    return CONTAINER_FAIL(container, "the tar is damaged before byte %zu: %s", tar->offset, reason);
}

static bool tar_open(Container *container) {
    Tar *tar = container->state;
    tar->piece = container->head;
    tar->archive = archive_read_new();
    if (!tar->archive || archive_read_support_format_tar(tar->archive) != ARCHIVE_OK)
        return FAIL_MEMORY(container->error);
    return archive_read_open(tar->archive, container, NULL, give_bytes, NULL) == ARCHIVE_OK ||
           fail_in_libarchive(container);
}

static void tar_close(Container *container) {
    Tar *tar = container->state;
    archive_read_free(tar->archive);
    spool_free(&tar->given);
}

/* Reads the entry's data until it ends or `given` has `size` bytes, and sets `place` to match. */
static bool read_data(Container *container, size_t size) {
    Tar *tar = container->state;
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && spool_size(&tar->given) < size) {
        const void *bytes;
        size_t count;
        la_int64_t offset;
        status = archive_read_data_block(tar->archive, &bytes, &count, &offset);
    }
    tar->place = status == ARCHIVE_EOF ? TAR_AT_HEADER : TAR_IN_COPIED_ENTRY;
    return status == ARCHIVE_OK || status == ARCHIVE_EOF || fail_in_libarchive(container);
}

/* Reads an entry that may be a document: all of it, unless its start shows that it is none. */
static bool read_candidate(Container *container, Item *item) {
    Tar *tar = container->state;
    if (!read_data(container, item->header_size + COPIED_PIECE_SIZE))
        return false;
    if (tar->place == TAR_AT_HEADER)
        return true;
    item->document = part_from(spool_whole(&tar->given), item->header_size);
    if (!item_take_file(container, item, buffer_text(&item->name)))
        return error_export(container->error, &item->error);
    if (item->kind == ITEM_OTHER)
        return true;
    item->kind = ITEM_CANDIDATE;
    return read_data(container, SIZE_MAX);
}

static bool read_entry(Container *container, Item *item) {
    Tar *tar = container->state;
    struct archive_entry *entry;
    int status = archive_read_next_header(tar->archive, &entry);
    if (status == ARCHIVE_EOF && !tar->is_broken) {
        tar->place = TAR_PAST_ENTRIES;
        return !tar->has_run_out || tar->offset % TAR_BLOCK_SIZE == 0 ||
               CONTAINER_FAIL(container, "the tar is cut short, at byte %zu", tar->offset);
    }
    /* The command keeps the C locale, in which libarchive warns of a name that is not ASCII and
     * gives its bytes as they are. */
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return fail_in_libarchive(container);
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return FAIL_MEMORY(container->error);
    buffer_add_text(&item->name, name);
    item->number = ++tar->count;
    item->header_size = spool_size(&tar->given);
    item->kind = ITEM_OTHER;
    bool is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
    bool is_sparse = archive_entry_sparse_count(entry) > 0;
    if (is_file && !is_sparse && archive_entry_size(entry) > 0)
        item->data_size = (size_t)archive_entry_size(entry);
    tar->data_end = tar->offset + item->data_size;
    MarkupGuess guess = is_file ? sniff_by_label(name, NULL) : MARKUP_NO;
    if (guess == MARKUP_YES && is_sparse)
        return CONTAINER_FAIL(container, "%s is stored as a sparse file, which cannot be edited",
                              name);
    if (guess == MARKUP_NO || is_sparse || container_is_mac_metadata(name))
        return read_data(container, COPIED_PIECE_SIZE);
    item->kind = ITEM_CANDIDATE;
    return read_candidate(container, item);
}

/* Only zeros should follow the entries. Anything else may be another tar, which is not enriched. */
static NextStatus read_past_entries(Container *container, Item *item) {
    Tar *tar = container->state;
    Slice bytes;
    if (!take_bytes(container, INPUT_PIECE_SIZE, &bytes) ||
        !spool_add(&item->raw, bytes, container->error))
        return NEXT_FAILED;
    if (slice_count(bytes, '\0') == bytes.size)
        return bytes.size ? NEXT_ITEM : NEXT_END;
    CONTAINER_FAIL(container, "other data follows the end of the tar, after entry %zu", tar->count);
    return NEXT_FAILED;
}

static NextStatus tar_next(Container *container, Item *item) {
    Tar *tar = container->state;
    if (tar->place == TAR_PAST_ENTRIES)
        return read_past_entries(container, item);
    bool ok = tar->place == TAR_AT_HEADER ? read_entry(container, item)
                                          : read_data(container, COPIED_PIECE_SIZE);
    item->raw = spool_take(&tar->given);
    if (ok && item->kind == ITEM_CANDIDATE &&
        spool_size(&item->raw) != item->header_size + item->data_size + padding_of(item->data_size))
        ok = CONTAINER_FAIL(container, "the tar is damaged at entry %zu", item->number);
    return ok ? NEXT_ITEM : NEXT_FAILED;
}

static bool tar_unpack(const Container *container, Item *item) {
    item->document = (SpoolPart){&item->raw, item->header_size, item->data_size};
    return item_take_file(container, item, buffer_text(&item->name));
}

/* ---- Writing ---- */

static void set_size(char *header, size_t size) {
    enum { OCTAL_BITS = 3 * (SIZE_SIZE - 1) };
    char digits[32];
    snprintf(digits, sizeof digits, "%011zo", size);
    memcpy(header + SIZE_AT, digits, SIZE_SIZE);
    /* A size that is too large for that is in base 256. */
    if (size >> OCTAL_BITS) {
        for (size_t i = SIZE_SIZE; i-- > 0; size >>= 8)
            header[SIZE_AT + i] = (char)size;
        header[SIZE_AT] = (char)0x80;
    }
    snprintf(digits, sizeof digits, "%06o", tar_checksum(header));
    memcpy(header + TAR_CHECKSUM_AT, digits, TAR_CHECKSUM_SIZE - 1);
    header[TAR_CHECKSUM_AT + TAR_CHECKSUM_SIZE - 1] = ' ';
}

static Slice zeros(size_t count) {
    static const char block[TAR_BLOCK_SIZE];
    return (Slice){block, count};
}

/* Appends the records of a pax header, but for a `size`, which would overrule the entry's own. */
static void add_pax_records(Buffer *out, Slice records) {
    while (records.size) {
        Slice rest = records;
        size_t size;
        if (!text_to_count(text_take_digits(&rest), &size) || size == 0 || size > records.size)
            size = records.size;
        if (!slice_starts(rest, SLICE(" size=")))
            buffer_add(out, slice_head(records, size));
        records = slice_from(records, size);
    }
}

/* Appends an entry's headers, of which its own is the last, with a new size. */
static void add_headers(Buffer *out, Slice headers, size_t entry_size) {
    while (headers.size > TAR_BLOCK_SIZE) {
        char digits[SIZE_SIZE + 1] = "";
        memcpy(digits, headers.data + SIZE_AT, SIZE_SIZE);
        Slice all = slice_from(slice_head(headers, headers.size - TAR_BLOCK_SIZE), TAR_BLOCK_SIZE);
        Slice data = slice_head(all, strtoul(digits, NULL, 8));
        size_t start = out->size;
        buffer_add(out, slice_head(headers, TAR_BLOCK_SIZE));
        if (headers.data[TYPE_AT] == 'x' || headers.data[TYPE_AT] == 'X')
            add_pax_records(out, data);
        else
            buffer_add(out, data);
        if (!out->failed && out->size - start - TAR_BLOCK_SIZE != data.size)
            set_size(out->data + start, out->size - start - TAR_BLOCK_SIZE);
        buffer_add(out, zeros(padding_of(out->size)));
        headers = slice_from(headers, TAR_BLOCK_SIZE + data.size + padding_of(data.size));
    }
    buffer_add(out, headers);
    if (!out->failed)
        set_size(out->data + out->size - TAR_BLOCK_SIZE, entry_size);
}

static bool tar_pack(const Container *container, Item *item) {
    (void)container;
    return item_pack_file(item);
}

static bool tar_write(Container *container, const Item *item) {
    if (!item->has_result)
        return container_write(container, spool_whole(&item->raw));
    container->edits++;
    size_t size = spool_size(&item->result);
    Buffer room = {0}, headers = {0};
    Slice old;
    bool ok =
        part_view((SpoolPart){&item->raw, 0, item->header_size}, &room, &old, container->error);
    if (ok)
        add_headers(&headers, old, size);
    ok = ok && (!headers.failed || FAIL_MEMORY(container->error)) &&
         sink_write(container->output, buffer_slice(&headers)) &&
         container_write(container, spool_whole(&item->result)) &&
         sink_write(container->output, zeros(padding_of(size)));
    buffer_free(&room);
    buffer_free(&headers);
    return ok;
}

const ContainerType tar_container = {.state_size = sizeof(Tar),
                                     .open = tar_open,
                                     .next = tar_next,
                                     .unpack = tar_unpack,
                                     .pack = tar_pack,
                                     .write = tar_write,
                                     .close = tar_close};
