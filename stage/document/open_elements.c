#include "document/open_elements.h"

static Slice copy_to(char **at, Slice text) {
    Slice copy = {memcpy(*at, text.data, text.size), text.size};
    *at += text.size;
    return copy;
}

bool open_elements_push(OpenElements *open_elements, const Tag *tag) {
    if (open_elements->depth == open_elements->levels.count &&
        !VECTOR_ADD(open_elements->levels, (OpenElement){0}))
        return false;
    OpenElement *level = &open_elements->levels.items[open_elements->depth];
    size_t size = tag->count * sizeof(Attribute) + tag->name.size;
    for (size_t i = 0; i < tag->count; i++)
        size += tag->attributes[i].name.size + tag->attributes[i].value.size;
    Attribute *copies = (Attribute *)(void *)buffer_room(&level->storage, size);
    if (!copies)
        return false;
    char *at = (char *)(copies + tag->count);
    level->tag = *tag;
    level->tag.name = copy_to(&at, tag->name);
    level->tag.attributes = copies;
    level->declares = false;
    level->serial = ++open_elements->pushed;
    for (size_t i = 0; i < tag->count; i++) {
        copies[i] = tag->attributes[i];
        copies[i].name = copy_to(&at, copies[i].name);
        copies[i].value = copy_to(&at, copies[i].value);
        level->declares |= is_declaration(copies[i].name);
    }
    open_elements->depth++;
    return true;
}

Slice open_elements_resolve(const OpenElements *open_elements, size_t depth, Slice prefix) {
    if (slice_is(prefix, "xml"))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    while (depth-- > 0) {
        const OpenElement *level = &open_elements->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (is_declaration(attribute->name) &&
                slice_equal(declared_prefix(attribute->name), prefix))
                return attribute->value;
        }
    }
    return SLICE("");
}

void open_elements_add_scope(const OpenElements *open_elements, Buffer *out) {
    for (size_t depth = 0; depth < open_elements->depth; depth++) {
        const OpenElement *level = &open_elements->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (!is_declaration(attribute->name) || attribute->value.size == 0 ||
                open_elements_resolve(open_elements, open_elements->depth,
                                      declared_prefix(attribute->name))
                        .data != attribute->value.data)
                continue;
            buffer_add(out, attribute->name);
            buffer_add_byte(out, '\0');
            buffer_add(out, attribute->value);
            buffer_add_byte(out, '\0');
        }
    }
}

void open_elements_free(OpenElements *open_elements) {
    FOR_EACH (level, open_elements->levels)
        buffer_free(&level->storage);
    free(open_elements->levels.items);
}
