#include "import/job_files.h"

#include "base/convert.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

Slice files_load(ImportContext *import, const char *path, const char *what) {
    Buffer *bytes = import_buffer(import);
    if (!file_read(path, what, bytes, import->error))
        import_stop(import);
    size_t size = bytes->size;
    return (Slice){import_text(import, bytes), size};
}

const char *files_decode(ImportContext *import, Slice bytes, const char *encoding,
                         const char *path) {
    encoding = or_else(encoding_of_mark(slice_head(bytes, 4)), encoding);
    Buffer *out = import_buffer(import);
    Conversion conversion = {0};
    bool known = conversion_open(&conversion, encoding, "UTF-8");
    bool whole = known && conversion_run(&conversion, bytes, true, out);
    conversion_close(&conversion);
    size_t size = out->size;
    const char *text = import_text(import, out);
    Place place = {path, slice_count(slice_of(text), '\n') + 1, 0};
    if (!known)
        REFUSE(import, place, "unknown character set '%s'", encoding);
    if (!whole || strlen(text) != size)
        REFUSE(import, place, "this is not text in %s; save it as UTF-8 with a byte order mark",
               encoding);
    if (slice_starts(slice_of(text), BYTE_ORDER_MARK))
        text += BYTE_ORDER_MARK.size;
    return import_replace(import, import_replace(import, text, "\r\n", "\n"), "\r", "\n");
}

bool files_is_xml(Slice bytes) {
    static const char before[] = "\xEF\xBB\xBF\xFF\xFE \t\r\n"; /* and its NUL, for UTF-16 */
    size_t at = 0;
    while (at < bytes.size && memchr(before, bytes.data[at], sizeof before))
        at++;
    return at < bytes.size && bytes.data[at] == '<';
}

xmlNode *files_parse(ImportContext *import, Slice bytes, const char *path) {
    ADD(import, import->documents, NULL);
    Error error;
    xmlDoc *document = VECTOR_LAST(import->documents) = dom_parse(bytes, path, &error);
    if (!document && error.code == XMLENRICH_ERROR_MEMORY)
        import_out_of_memory(import);
    if (!document)
        REFUSE(import, ((Place){path, error.line, error.column}),
               "the file is cut short or malformed: %s", error.message);
    document->_private = (void *)path;
    return xmlDocGetRootElement(document);
}

const char *files_beside_job(ImportContext *import, const char *path) {
    if (*path == '/' || !import->request->job)
        return path;
    return import_format(import, "%s%s", import_copy(import, path_folder(import->request->job)),
                         path);
}

bool files_exists(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

Slice take_line(const char **text) {
    Slice line = {*text, strcspn(*text, "\n")};
    *text += line.size + ((*text)[line.size] != '\0');
    return line;
}

xmlNode *xml_find(xmlNode *node, const char *path) {
    if (!*path)
        return node;
    Slice name = {path, strcspn(path, "/")};
    FOR_CHILDREN (child, node)
        if (slice_is(name, node_name(child)))
            return xml_find(child, path + name.size + (path[name.size] != '\0'));
    return NULL;
}

static const char *text_of(ImportContext *import, const xmlNode *holder) {
    if (!holder)
        return NULL;
    Buffer *text = import_buffer(import);
    dom_add_text(text, holder);
    return import_text(import, text);
}

const char *xml_text(ImportContext *import, xmlNode *node, const char *path) {
    return text_of(import, xml_find(node, path));
}

const char *xml_attribute(ImportContext *import, const xmlNode *node, const char *name) {
    return text_of(import, node ? dom_attribute(node, name) : NULL);
}

Place xml_place(const xmlNode *node) {
    return dom_place(node->doc->_private, node);
}
