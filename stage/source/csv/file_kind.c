#include "source/csv/file_kind.h"

#include "io/compression.h"
#include "source/csv/cells.h"

enum { HEAD_SIZE = 1024 };

typedef struct {
    size_t offset;
    Slice bytes;
    const char *kind;
} Signature;

#define BYTES(literal)                                                                             \
    { literal, sizeof(literal) - 1 }
#define OLD_OFFICE_MAGIC "\xD0\xCF\x11\xE0"
#define EXPORT "; export it as CSV"
#define UNPACK "; unpack it first, since only zip, gzip, zstd, xz and bzip2 are read as they are"

static const Signature signatures[] = {
    {0, BYTES("PK\x05\x06"), "an empty zip archive"},
    {0, BYTES(OLD_OFFICE_MAGIC), "an old .xls workbook or other Office file" CONVERT_TO_XLSX},
    {0, BYTES("SQLite format 3"),
     "an SQLite database; read it with {query} SQL, or with sqlQuery and connectionString"},
    {4, BYTES("Standard Jet DB"), "an Access database" EXPORT},
    {4, BYTES("Standard ACE DB"), "an Access database" EXPORT},
    {16, BYTES("\xDE\xC0\xEF\xBE"), "a compiled table; give it as tableFile"},
    {0, BYTES("Obj\x01"), "an Avro file" EXPORT},
    {0, BYTES("ARROW1\0"), "an Arrow or Feather file" EXPORT},
    {0, BYTES("%PDF-"), "a PDF document"},
    {0, BYTES("{\\rtf"), "an RTF document; save it as plain text"},
    {0, BYTES("\x89PNG"), "a PNG image"},
    {0, BYTES("\xFF\xD8\xFF"), "a JPEG image"},
    {0, BYTES("II*\0"), "a TIFF image"},
    {0, BYTES("MM\0*"), "a TIFF image"},
    {0, BYTES("\x04\x22\x4D\x18"), "LZ4 data" UNPACK},
    {0, BYTES("7z\xBC\xAF"), "a 7z archive" UNPACK},
    {0, BYTES("Rar!\x1A"), "a RAR archive" UNPACK},
};

/* A cell could start with these, so they count only in a file that has control bytes. */
static const Signature weak_signatures[] = {
    {0, BYTES("PAR1"),
     "a Parquet file; convert it with: duckdb -c \"COPY (FROM read_parquet('FILE')) TO "
     "'FILE.csv'\""},
    {0, BYTES("ORC"), "an ORC file" EXPORT},
    {0, BYTES("FEA1"), "a Feather file" EXPORT},
    {0, BYTES("\xFF\xFF\xFF\xFF"), "an Arrow stream" EXPORT},
    {0, BYTES("GIF8"), "a GIF image"},
    {8, BYTES("WEBP"), "a WebP image"},
    {0, BYTES("BM"), "a BMP image"},
    {257, BYTES("ustar"), "a tar archive; unpack it first"},
};

static const char *find_signature(const Signature *list, size_t count, Slice head) {
    for (size_t i = 0; i < count; i++)
        if (head.size > list[i].offset &&
            slice_starts(slice_from(head, list[i].offset), list[i].bytes))
            return list[i].kind;
    return NULL;
}

/* How many different control bytes there are, but for white space and the usual separators. */
static int count_controls(Slice head) {
    uint32_t seen = 0;
    for (size_t i = 0; i < head.size; i++) {
        unsigned char byte = (unsigned char)head.data[i];
        if (byte < 0x1A && byte != 1 && !is_xml_space((char)byte))
            seen |= 1U << byte;
    }
    return __builtin_popcount(seen);
}

/* A dBase file starts with a version and a date, and its header has reserved zeros. */
static bool is_dbase(Slice head) {
    const unsigned char *bytes = (const unsigned char *)head.data;
    return head.size >= 32 && bytes[0] && strchr("\x03\x04\x30\x31\x32\x83\x8B\xF5", bytes[0]) &&
           bytes[2] >= 1 && bytes[2] <= 12 && bytes[3] >= 1 && bytes[3] <= 31 && bytes[12] == 0 &&
           bytes[13] == 0;
}

const char *file_kind_by_signature(Slice head) {
    /* An encrypted .xlsx is wrapped in the old format, as a stream with this name in UTF-16. */
    if (slice_starts(head, SLICE(OLD_OFFICE_MAGIC)) &&
        slice_find(head, SLICE("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e")))
        return "an encrypted workbook; save it without a password";
    head = slice_head(head, HEAD_SIZE);
    if (compression_of_bytes(head))
        return "compressed data inside compressed data; unpack it once";
    const char *kind = find_signature(signatures, COUNT_OF(signatures), head);
    if (kind || count_controls(head) == 0)
        return kind;
    if (is_dbase(head))
        return "a dBase file" EXPORT;
    return find_signature(weak_signatures, COUNT_OF(weak_signatures), head);
}

/* In UTF-16 the NULs are the high bytes of ASCII characters, and so all on one side. */
static bool is_like_utf16(Slice head) {
    size_t with_nul = 0, little = 0, big = 0;
    for (size_t i = 0; i + 1 < head.size; i += 2) {
        signed char first = (signed char)head.data[i], second = (signed char)head.data[i + 1];
        with_nul += first == 0 || second == 0;
        little += second == 0 && (first >= ' ' || is_xml_space((char)first));
        big += first == 0 && (second >= ' ' || is_xml_space((char)second));
    }
    size_t ascii = larger(little, big);
    return 4 * ascii > 3 * with_nul && 32 * ascii >= head.size;
}

bool file_is_binary(Slice head) {
    head = slice_head(head, HEAD_SIZE);
    if (is_like_utf16(head))
        return false;
    Slice line = first_line_of(head);
    return memchr(line.data, '\0', line.size) || count_controls(head) > 4;
}

/* Whether the text starts with tags, and not with a cell such as "<5" or "<b>Oak</b>". */
static bool is_markup(Slice text, Slice line) {
    if (cell_starts_with(text, "<?xml") || cell_starts_with(text, "<!doctype"))
        return true;
    if (text.size < 2 || *text.data != '<' ||
        (!is_ascii_letter(text.data[1]) && text.data[1] != '!'))
        return false;
    if (!slice_find(text, SLICE("</")) && !slice_find(text, SLICE("/>")))
        return false;
    const char *tag_end = memchr(text.data, '>', text.size);
    if (!tag_end)
        return false;
    Slice after = text_trim(slice_between(tag_end + 1, slice_end(text)));
    if (cell_starts_with(text, "<html"))
        return after.size && !is_usual_separator(*after.data);
    bool line_ends_in_text =
        tag_end < slice_end(line) && line.size < text.size && slice_end(line)[-1] != '>';
    return !line_ends_in_text && (after.size == 0 || *after.data == '<');
}

static bool is_html(Slice text) {
    static const char *const marks[] = {"<!doctype html", "<html",   "<head>",
                                        "<body",          "<script", "<td"};
    text = slice_head(text, HEAD_SIZE);
    for (size_t at = 0; at < text.size; at++)
        for (size_t i = 0; text.data[at] == '<' && i < COUNT_OF(marks); i++)
            if (cell_starts_with(slice_from(text, at), marks[i]))
                return true;
    return false;
}

const char *file_kind_by_text(Slice text) {
    text = text_trim(text);
    if (text.size == 0 || *text.data != '<')
        return NULL;
    Slice line = text_trim(first_line_of(text));
    if (is_markup(text, line))
        return is_html(text) ? "an HTML page, perhaps a login or error page that was saved in "
                               "place of the download"
                             : "XML; read its rows with {rows} XPATH, or with xmlSource";
    return NULL;
}

/* Whether a name can stand in a shell command, with or without quotes, and be read again. */
static bool is_plain_file_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (!is_ascii_letter(*at) && !is_digit(*at) && !strchr("/._-+", *at))
            return false;
    return *name != '-' && !slice_starts(slice_of(name), SLICE("/dev/"));
}

static void add_kind(Buffer *words, const char *kind, const char *file) {
    const struct {
        Slice mark;
        const char *text;
    } marks[] = {{SLICE("FILE"), is_plain_file_name(file) ? file : "FILE"},
                 {SLICE("{rows}"), SETTING("rows")},
                 {SLICE("{query}"), SETTING("query")}};
    for (Slice rest = slice_of(kind); rest.size;) {
        size_t i = 0;
        while (i < COUNT_OF(marks) && !slice_starts(rest, marks[i].mark))
            i++;
        bool is_mark = i < COUNT_OF(marks);
        buffer_add(words, is_mark ? slice_of(marks[i].text) : slice_head(rest, 1));
        rest = slice_from(rest, is_mark ? marks[i].mark.size : 1);
    }
}

bool file_kind_check(const char *kind, const char *file, Error *error) {
    if (!kind)
        return true;
    Buffer words = {0};
    add_kind(&words, kind, file);
    FAIL_TABLE(error, ((Place){.file = file}), "the table cannot be read: it is %s",
               buffer_text(&words));
    if (words.failed)
        FAIL_MEMORY(error);
    buffer_free(&words);
    return false;
}
