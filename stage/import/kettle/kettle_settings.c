/* Reads the settings of a step, and the variables in them. */
#include "base/text.h"
#include "import/kettle/kettle.h"

bool kettle_is_hop(const xmlNode *step) {
    return node_is(xmlDocGetRootElement(step->doc), "pipeline");
}

bool kettle_flag(ImportContext *import, xmlNode *node, const char *path) {
    return is_one_of(xml_text(import, node, path), "Y yes true");
}

size_t kettle_count(ImportContext *import, xmlNode *node, const char *path, size_t otherwise) {
    size_t count;
    return text_to_count(slice_of(kettle_text(import, node, path)), &count) ? count : otherwise;
}

const char *kettle_text(ImportContext *import, xmlNode *node, const char *path) {
    return or_else(xml_text(import, node, path), "");
}

const char *kettle_required(ImportContext *import, xmlNode *node, const char *path) {
    const char *text = xml_text(import, node, path);
    if (!filled(text))
        REFUSE(import, xml_place(node), "this <%s> of a lookup has no <%s>", node_name(node), path);
    return text;
}

/* Decodes the "01,1F]" of $[01,1F] and returns its end; NULL if `text` is not of that form. */
static const char *add_hex_characters(Buffer *out, const char *text) {
    for (size_t size = out->size;; text += 3) {
        bool fits =
            strspn(text, "0123456789ABCDEFabcdef") == 2 && (text[2] == ',' || text[2] == ']');
        long character = fits ? strtol(text, NULL, 16) : 0;
        if (character == 0) {
            out->size = size;
            return NULL;
        }
        text_add_character(out, (int32_t)character);
        if (text[2] == ']')
            return text + 3;
    }
}

/* Appends "NAME%%" as a property and returns where it ends; or NULL, as for LIKE '%%'. */
static const char *add_windows_variable(Buffer *out, const char *text) {
    Slice name = {text, strcspn(text, "%' \n")};
    if (name.size == 0 || !starts(slice_end(name), "%%"))
        return NULL;
    buffer_format(out, "${%.*s}", (int)name.size, name.data);
    return slice_end(name) + 2;
}

const char *kettle_template(ImportContext *import, xmlNode *node, const char *path) {
    static const char *const folders[] = {
        "${Internal.Transformation.Filename.Directory}", "${Internal.Entry.Current.Directory}",
        "${Internal.Pipeline.Filename.Directory}", "${Internal.Pipeline.Filename.Folder}",
        "${Internal.Entry.Current.Folder}"};
    Buffer *out = import_buffer(import);
    const char *text = kettle_text(import, node, path);
    while (*text) {
        const char *end = NULL;
        if (starts(text, "$["))
            end = add_hex_characters(out, text + 2);
        else if (starts(text, "%%"))
            end = add_windows_variable(out, text + 2);
        if (!end)
            buffer_add_byte(out, *text);
        text = end ? end : text + 1;
    }
    text = import_text(import, out);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        text = import_replace(import, text, folders[i], ".");
    return text;
}

const char *kettle_hop_template(ImportContext *import, xmlNode *node, const char *path) {
    return kettle_is_hop(node) ? kettle_template(import, node, path)
                               : template_quote(import, kettle_text(import, node, path));
}

const char *kettle_error_target(ImportContext *import, xmlNode *step) {
    bool hop = kettle_is_hop(step);
    const char *name = xml_text(import, step, "name");
    FOR_NAMED (error,
               xml_find(step->parent, hop ? "transform_error_handling" : "step_error_handling"),
               "error")
        if (kettle_flag(import, error, "is_enabled") &&
            same(name, xml_text(import, error, hop ? "source_transform" : "source_step"))) {
            const char *target = xml_text(import, error, hop ? "target_transform" : "target_step");
            return or_else(target, NULL);
        }
    return NULL;
}
