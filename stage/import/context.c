#include "import/context.h"

#include "base/text.h"

#include <stdarg.h>

void import_stop(ImportContext *import) {
    longjmp(import->exit, 1);
}

void import_out_of_memory(ImportContext *import) {
    FAIL_MEMORY(import->error);
    import_stop(import);
}

void *import_alloc(ImportContext *import, size_t size) {
    void *memory = arena_take(&import->memory, size);
    if (!memory)
        import_out_of_memory(import);
    return memset(memory, 0, size);
}

void *import_grow(ImportContext *import, void *items, size_t count, size_t *capacity,
                  size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = count * 2 + 4;
    void *grown = import_alloc(import, *capacity * item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}

const char *import_copy(ImportContext *import, Slice text) {
    return memcpy(import_alloc(import, text.size + 1), text.data, text.size);
}

const char *import_format(ImportContext *import, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0)
        import_out_of_memory(import);
    char *text = import_alloc(import, (size_t)size + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    va_end(arguments);
    return text;
}

Buffer *import_buffer(ImportContext *import) {
    Buffer *buffer = import_alloc(import, sizeof *buffer);
    ADD(import, import->buffers, buffer);
    return buffer;
}

const char *import_text(ImportContext *import, Buffer *buffer) {
    if (buffer->failed)
        import_out_of_memory(import);
    const char *text = import_copy(import, buffer_slice(buffer));
    buffer_free(buffer);
    return text;
}

const char *import_replace(ImportContext *import, const char *text, const char *old,
                           const char *replacement) {
    if (!strstr(text, old))
        return text;
    Buffer *out = import_buffer(import);
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add(out, slice_between(text, found));
        buffer_add_text(out, replacement);
    }
    buffer_add_text(out, text);
    return import_text(import, out);
}

Names import_split(ImportContext *import, const char *text, const char *separators) {
    Names parts = {0};
    while (text && *text) {
        Slice part = {text, strcspn(text, separators)};
        if (text_trim(part).size)
            ADD(import, parts, import_copy(import, text_trim(part)));
        text += part.size + (text[part.size] != '\0');
    }
    return parts;
}

const char *import_list(ImportContext *import, Names names) {
    Buffer *out = import_buffer(import);
    FOR_EACH (name, names)
        buffer_format(out, "%s'%s'", out->size ? ", " : "", *name);
    return import_text(import, out);
}

bool names_have(Names names, const char *name) {
    FOR_EACH (each, names)
        if (same(*each, name))
            return true;
    return false;
}

const char *list_find(ImportList list, const char *name) {
    for (size_t i = list.count; i-- > 0;)
        if (starts(list.items[i], name) && list.items[i][strlen(name)] == '=')
            return list.items[i] + strlen(name) + 1;
    return NULL;
}

bool is_one_of(const char *text, const char *words) {
    while (text && *words) {
        Slice word = {words, strcspn(words, " ")};
        if (slice_equal_caseless(word, slice_of(text)))
            return true;
        words += word.size + (words[word.size] != '\0');
    }
    return false;
}

void import_free(ImportContext *import) {
    FOR_EACH (buffer, import->buffers)
        buffer_free(*buffer);
    FOR_EACH (document, import->documents)
        xmlFreeDoc(*document);
    arena_free(&import->memory);
}
