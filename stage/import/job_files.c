#include "import/job_files.h"

#include "base/convert.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

Slice files_load(Work *work, const char *path, const char *what) {
    Buffer *bytes = work_buffer(work);
    if (!file_read(path, what, bytes, work->error))
        work_stop(work);
    size_t size = bytes->size;
    return (Slice){work_text(work, bytes), size};
}

const char *files_decode(Work *work, Slice bytes, const char *encoding, const char *path) {
    encoding = or_else(encoding_of_mark(slice_head(bytes, 4)), encoding);
    Buffer *out = work_buffer(work);
    Conversion conversion = {0};
    bool known = conversion_open(&conversion, encoding, "UTF-8");
    bool whole = known && conversion_run(&conversion, bytes, true, out);
    conversion_close(&conversion);
    size_t size = out->size;
    const char *text = work_text(work, out);
    Place place = {path, slice_count(slice_of(text), '\n') + 1, 0};
    if (!known)
        REFUSE(work, place, "unknown character set '%s'", encoding);
    if (!whole || strlen(text) != size)
        REFUSE(work, place, "this is not text in %s; save it as UTF-8 with a byte order mark",
               encoding);
    if (slice_starts(slice_of(text), BYTE_ORDER_MARK))
        text += BYTE_ORDER_MARK.size;
    return work_replace(work, work_replace(work, text, "\r\n", "\n"), "\r", "\n");
}

bool files_is_xml(Slice bytes) {
    static const char before[] = "\xEF\xBB\xBF\xFF\xFE \t\r\n"; /* and its NUL, for UTF-16 */
    size_t at = 0;
    while (at < bytes.size && memchr(before, bytes.data[at], sizeof before))
        at++;
    return at < bytes.size && bytes.data[at] == '<';
}

xmlNode *files_parse(Work *work, Slice bytes, const char *path) {
    ADD(work, work->documents, NULL);
    Error error;
    xmlDoc *document = VECTOR_LAST(work->documents) = dom_parse(bytes, path, &error);
    if (!document && error.code == XMLENRICH_ERROR_MEMORY)
        work_out_of_memory(work);
    if (!document)
        REFUSE(work, ((Place){path, error.line, error.column}),
               "the file is cut short or malformed: %s", error.message);
    document->_private = (void *)path;
    return xmlDocGetRootElement(document);
}

const char *files_beside_job(Work *work, const char *path) {
    if (*path == '/' || !work->request->job)
        return path;
    return work_format(work, "%s%s", work_copy(work, path_folder(work->request->job)), path);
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

static const char *text_of(Work *work, const xmlNode *holder) {
    if (!holder)
        return NULL;
    Buffer *text = work_buffer(work);
    dom_add_text(text, holder);
    return work_text(work, text);
}

const char *xml_text(Work *work, xmlNode *node, const char *path) {
    return text_of(work, xml_find(node, path));
}

const char *xml_attribute(Work *work, const xmlNode *node, const char *name) {
    return text_of(work, node ? dom_attribute(node, name) : NULL);
}

Place xml_place(const xmlNode *node) {
    return dom_place(node->doc->_private, node);
}
