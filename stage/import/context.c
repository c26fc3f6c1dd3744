#include "import/context.h"

#include "base/text.h"

#include <stdarg.h>

void work_stop(Work *work) {
    longjmp(work->exit, 1);
}

void work_out_of_memory(Work *work) {
    error_set(work->error, XMLENRICH_ERROR_MEMORY, NOWHERE, "out of memory");
    work_stop(work);
}

void *work_take(Work *work, size_t size) {
    void *memory = arena_take(&work->memory, size);
    if (!memory)
        work_out_of_memory(work);
    return memset(memory, 0, size);
}

void *work_grow(Work *work, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = count * 2 + 4;
    void *grown = work_take(work, *capacity * item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}

const char *work_copy(Work *work, Slice text) {
    return memcpy(work_take(work, text.size + 1), text.data, text.size);
}

const char *work_format(Work *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0)
        work_out_of_memory(work);
    char *text = work_take(work, (size_t)size + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    va_end(arguments);
    return text;
}

Buffer *work_buffer(Work *work) {
    Buffer *buffer = work_take(work, sizeof *buffer);
    ADD(work, work->buffers, buffer);
    return buffer;
}

const char *work_text(Work *work, Buffer *buffer) {
    if (buffer->failed)
        work_out_of_memory(work);
    const char *text = work_copy(work, buffer_slice(buffer));
    buffer_free(buffer);
    return text;
}

const char *work_replace(Work *work, const char *text, const char *old, const char *replacement) {
    if (!strstr(text, old))
        return text;
    Buffer *out = work_buffer(work);
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add(out, slice_between(text, found));
        buffer_add_text(out, replacement);
    }
    buffer_add_text(out, text);
    return work_text(work, out);
}

Names work_split(Work *work, const char *text, const char *separators) {
    Names parts = {0};
    while (text && *text) {
        Slice part = {text, strcspn(text, separators)};
        if (text_trim(part).size)
            ADD(work, parts, work_copy(work, text_trim(part)));
        text += part.size + (text[part.size] != '\0');
    }
    return parts;
}

const char *work_list(Work *work, Names names) {
    Buffer *out = work_buffer(work);
    FOR_EACH (name, names)
        buffer_format(out, "%s'%s'", out->size ? ", " : "", *name);
    return work_text(work, out);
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

void work_free(Work *work) {
    FOR_EACH (buffer, work->buffers)
        buffer_free(*buffer);
    FOR_EACH (document, work->documents)
        xmlFreeDoc(*document);
    arena_free(&work->memory);
}
