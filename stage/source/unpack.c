#include "source/unpack.h"

#include "io/fd.h"
#include "source/csv/cells.h"
#include "source/csv/file_kind.h"
#include "source/scratch_file.h"
#include "source/xlsx/sheet_table.h"

#include <sys/stat.h>
#include <unistd.h>

#define ZIP_MAGIC SLICE("PK\x03\x04")

enum { MAX_NAMED_ENTRIES = 10, COPY_SIZE = 32 << 10 };

typedef struct {
    const SourceRead *read;
    const Input *input; /* the file that the user gave */
    TextTableReader text_reader;
    size_t packed_size; /* of that file, once it is known to be a zip */
} Unpacking;

typedef bool ZipReader(Unpacking *unpacking, ZipFile *zip);

static bool read_zip(Unpacking *unpacking, int descriptor, const char *name, ZipReader *reader) {
    unpacking->packed_size = larger(unpacking->packed_size, unpacking->input->raw_size);
    ZipFile zip;
    bool done = zip_file_open(&zip, descriptor, name, unpacking->packed_size, unpacking->read) &&
                reader(unpacking, &zip);
    zip_file_close(&zip);
    return done;
}

static bool copy_to_file(const Unpacking *unpacking, ByteSource bytes, int descriptor) {
    const SourceRead *read = unpacking->read;
    char piece[COPY_SIZE];
    for (size_t size, total = 0; bytes.read(bytes.context, piece, sizeof piece, &size);) {
        if (size == 0)
            return true;
        total += size;
        if (expands_too_far(read->limits,
                            larger(unpacking->packed_size, unpacking->input->raw_size), total))
            return table_fail_limit(read, LIMIT_EXPANSION, "what the table unpacks to",
                                    (Place){.file = bytes.name});
        if (!fd_write(descriptor, (Slice){piece, size}))
            return scratch_fail(read->error);
    }
    return false;
}

/* A zip's directory is at its end, so a zip that cannot be read twice is copied to a file. */
static bool read_copy_of_zip(Unpacking *unpacking, ByteSource bytes, ZipReader *reader) {
    int descriptor = fd_open_scratch(NULL);
    if (descriptor < 0)
        return scratch_fail(unpacking->read->error);
    bool done = copy_to_file(unpacking, bytes, descriptor) &&
                read_zip(unpacking, descriptor, bytes.name, reader);
    close(descriptor);
    return done;
}

static bool read_text_table(const Unpacking *unpacking, ByteSource text) {
    const Setting *sheet = &unpacking->read->spec->file.sheet;
    if (!sheet->text)
        return unpacking->text_reader.read(unpacking->text_reader.context, unpacking->read, text);
    /* An old or encrypted workbook has sheets, and is better refused as what it is. */
    char head[COPY_SIZE];
    size_t size;
    if (!text.read(text.context, head, sizeof head, &size))
        return false;
    return file_kind_check(file_kind_by_signature((Slice){head, size}), text.name,
                           unpacking->read->error) &&
           FAIL_CONFIG(unpacking->read->error, sheet->place,
                       "sheet is set, but %s is not an .xlsx workbook", text.name);
}

static bool has_entry(const ZipFile *zip, const char *name) {
    return zip_file_find(zip, slice_of(name)) != NO_ENTRY;
}

/* Refuses a zip that is some program's document. */
static bool check_not_document(const ZipFile *zip) {
    static const char *const kinds[][2] = {
        {"xl/workbook.bin", "a binary .xlsb workbook" CONVERT_TO_XLSX},
        {"word/document.xml", "a Word document (.docx)"},
        {"ppt/presentation.xml", "a PowerPoint presentation (.pptx)"},
        {"Index/Document.iwa", "a Numbers or other iWork document; export it as .xlsx or CSV"}};
    const char *kind = NULL;
    if (has_entry(zip, "mimetype") && has_entry(zip, "content.xml"))
        kind = "an .ods workbook or other OpenDocument file" CONVERT_TO_XLSX;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (has_entry(zip, kinds[i][0]))
            kind = kinds[i][1];
    return file_kind_check(kind, zip->name, zip->read->error);
}

static bool is_workbook(const ZipFile *zip) {
    return has_entry(zip, "_rels/.rels") || has_entry(zip, "xl/workbook.xml");
}

static bool read_workbook(const Unpacking *unpacking, ZipFile *zip) {
    if (!unpacking->text_reader.wants_xml)
        return sheet_table_read(zip);
    return file_kind_check("a workbook and not XML; leave out {rows}, or give it as fileName",
                           zip->name, zip->read->error);
}

static bool read_inner_zip(Unpacking *unpacking, ZipFile *zip) {
    if (!check_not_document(zip))
        return false;
    return is_workbook(zip) ? read_workbook(unpacking, zip)
                            : file_kind_check("a zip inside a zip; unpack it once", zip->name,
                                              unpacking->read->error);
}

/* Whether an entry is a folder, what a desktop leaves in one, or a file that describes the data. */
static bool is_beside_table(Slice path) {
    if (path.size == 0 || slice_find(path, SLICE("__MACOSX/")))
        return true;
    const char *slash = memrchr(path.data, '/', path.size);
    Slice name = slash ? slice_between(slash + 1, slice_end(path)) : path;
    if (*name.data == '.' || slice_starts(name, SLICE("~$")) ||
        slice_is_among(name, "Thumbs.db desktop.ini Icon\r "))
        return true;
    const char *dot = memrchr(name.data, '.', name.size);
    Slice suffix = dot ? slice_between(dot + 1, slice_end(name)) : SLICE("");
    if (suffix.size && !slice_is_among(suffix, "txt "))
        return slice_is_among(suffix, "md rst pdf htm html rtf doc docx xsd dtd ");
    return cell_starts_with(name, "readme") ||
           slice_is_among(dot ? slice_between(name.data, dot) : name,
                          "license licence copying copyright notice changelog ");
}

static bool find_only_table(const ZipFile *zip, size_t *index) {
    Buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < zip->entries.count; i++) {
        if (is_beside_table(zip->entries.items[i]))
            continue;
        *index = i;
        if (++count <= MAX_NAMED_ENTRIES + 1)
            buffer_add_listed(&names,
                              count > MAX_NAMED_ENTRIES ? SLICE("...") : zip->entries.items[i]);
    }
    Place place = {.file = zip->name};
    if (count == 0)
        FAIL_TABLE(zip->read->error, place, "the zip holds no table");
    else if (count > 1)
        FAIL_TABLE(zip->read->error, place,
                   "the zip holds %zu files that may be the table: %s; unpack the one that is",
                   count, buffer_text(&names));
    buffer_free(&names);
    return count == 1;
}

/* `head` is the start of `entry`. */
static bool read_entry(Unpacking *unpacking, ByteSource entry, Slice head) {
    return slice_starts(head, ZIP_MAGIC) ? read_copy_of_zip(unpacking, entry, read_inner_zip)
                                         : read_text_table(unpacking, entry);
}

/* What a compressed entry unpacks to, counted against the expansion limit. */
typedef struct {
    const Unpacking *unpacking;
    ByteSource bytes;
    size_t total;
} BoundedBytes;

static bool read_bounded(void *context, char *bytes, size_t room, size_t *size) {
    BoundedBytes *bounded = context;
    const SourceRead *read = bounded->unpacking->read;
    if (!bounded->bytes.read(bounded->bytes.context, bytes, room, size))
        return false;
    bounded->total += *size;
    return !expands_too_far(read->limits, bounded->unpacking->packed_size, bounded->total) ||
           table_fail_limit(read, LIMIT_EXPANSION, "what the zip unpacks to",
                            (Place){.file = bounded->bytes.name});
}

/* An Input unpacks only a file, so the entry is copied to one. */
static bool read_compressed_entry(Unpacking *unpacking, ByteSource entry) {
    SourceRead unmetered = *unpacking->read;
    unmetered.meter = NULL;
    Setting name = {.text = entry.name};
    ByteFile file = {
        .input = input_new(-1), .unread = SLICE(""), .name = &name, .read = &unmetered};
    if (!file.input)
        return FAIL_MEMORY(unmetered.error);
    int descriptor = fd_open_scratch(NULL);
    bool done =
        descriptor < 0 ? scratch_fail(unmetered.error) : copy_to_file(unpacking, entry, descriptor);
    input_adopt(file.input, descriptor);
    BoundedBytes bounded = {unpacking, .bytes = byte_file_source(&file)};
    entry.read = read_bounded;
    entry.context = &bounded;
    BytePeek peek;
    done = done && (lseek(descriptor, 0, SEEK_SET) == 0 || scratch_fail(unmetered.error)) &&
           byte_peek(&peek, &entry) && read_entry(unpacking, entry, peek.head);
    byte_file_close(&file);
    return done;
}

static bool read_outer_zip(Unpacking *unpacking, ZipFile *zip) {
    if (!check_not_document(zip))
        return false;
    if (is_workbook(zip))
        return read_workbook(unpacking, zip);
    size_t index = 0;
    ByteSource entry;
    if (!find_only_table(zip, &index) || !zip_file_start(zip, index, &entry))
        return false;
    if (!(entry.name = zip_file_name_inside(zip, zip->entry)))
        return FAIL_MEMORY(zip->read->error);
    BytePeek peek;
    if (!byte_peek(&peek, &entry))
        return false;
    return compression_of_bytes(peek.head) ? read_compressed_entry(unpacking, entry)
                                           : read_entry(unpacking, entry, peek.head);
}

bool unpack_table(ByteFile *file, TextTableReader text_reader) {
    const Input *input = file->input;
    Unpacking unpacking = {.read = file->read, .input = input, .text_reader = text_reader};
    ByteSource bytes = byte_file_source(file);
    BytePeek peek;
    if (!byte_peek(&peek, &bytes))
        return false;
    if (!slice_starts(peek.head, ZIP_MAGIC))
        return read_text_table(&unpacking, bytes);
    struct stat status;
    if (input->compression || input->is_standard || fstat(input->descriptor, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return read_copy_of_zip(&unpacking, bytes, read_outer_zip);
    unpacking.packed_size = (size_t)status.st_size;
    if (file->read->meter)
        file->read->meter->done +=
            unpacking.packed_size - smaller(file->metered, unpacking.packed_size);
    return read_zip(&unpacking, input->descriptor, bytes.name, read_outer_zip);
}
