#include "parse/scanner/learnt_tags.h"

#include <stdlib.h>

/* These bound the memory, and the comparisons before a tag is known to be new. */
enum { MAX_LEARNT_SIZE = 512 << 10, MAX_ALTERNATIVES = 8, MAX_FORM_SIZE = 1024 };

/* No document has a byte 0xFF. */
#define NEVER_FOUND                                                                                \
    { .bytes = {0xFF}, .mask = {0xFF}, .size = 1 }

const TagStep no_tag_step = {.literal = NEVER_FOUND};

static Literal literal_of(Slice text) {
    Literal literal = {.size = text.size};
    memcpy(literal.bytes, text.data, text.size);
    memset(literal.mask, 0xFF, text.size);
    return literal;
}

/* Finds or adds the step among the alternatives at `link`. NULL if it cannot be added. */
static TagStep *add_step(LearntTags *tags, TagStep **link, Slice text, char quote) {
    for (size_t count = 0; *link; link = &(*link)->other) {
        if (slice_equal(text, (Slice){(const char *)(*link)->literal.bytes, (*link)->literal.size}))
            return *link;
        if (++count == MAX_ALTERNATIVES)
            return NULL;
    }
    *link = arena_take(&tags->arena, sizeof **link);
    if (*link)
        **link = (TagStep){.literal = literal_of(text), .quote = quote};
    return *link;
}

/* Adds the steps for the bytes between two values. Returns the last. */
static TagStep *add_steps(LearntTags *tags, TagStep **link, Slice text, char quote) {
    for (; text.size > LITERAL_SIZE; text = slice_from(text, LITERAL_SIZE)) {
        TagStep *step = add_step(tags, link, slice_head(text, LITERAL_SIZE), 0);
        if (!step)
            return NULL;
        link = &step->next;
    }
    return add_step(tags, link, text, quote);
}

static bool copy_name(LearntTags *tags, Slice name, Slice *copy) {
    *copy = (Slice){arena_copy(&tags->arena, name), name.size};
    return copy->data != NULL;
}

static bool finish_form(LearntTags *tags, TagStep *last, const Tag *tag, Slice text) {
    Slice *names = arena_take(&tags->arena, (tag->count + 1) * sizeof *names);
    for (size_t i = 0; names && i < tag->count; i++)
        if (!copy_name(tags, tag->attributes[i].name, &names[i]))
            return false;
    if (!names || !copy_name(tags, tag->name, &last->name))
        return false;
    last->attribute_names = names;
    last->is_empty = slice_end(text)[-2] == '/';
    last->inside = last->after = &no_tag_step;
    char end_tag[LITERAL_SIZE] = "</";
    last->end_tag = (Literal)NEVER_FOUND;
    if (tag->name.size + strlen("</>") <= LITERAL_SIZE) {
        *(char *)mempcpy(end_tag + 2, tag->name.data, tag->name.size) = '>';
        last->end_tag = literal_of((Slice){end_tag, tag->name.size + strlen("</>")});
    }
    return true;
}

TagStep *learnt_tags_add(LearntTags *tags, const Tag *tag, Slice text) {
    size_t size = text.size;
    for (size_t i = 0; i < tag->count; i++)
        size -= tag->attributes[i].value.size;
    if (tag->count > MAX_LEARNT_ATTRIBUTES || size > MAX_FORM_SIZE ||
        tags->arena.used > MAX_LEARNT_SIZE ||
        (!tags->buckets && !(tags->buckets = calloc(LEARNT_BUCKETS, sizeof(TagStep *)))))
        return NULL;
    TagStep **link = &tags->buckets[learnt_tags_bucket(tag->name)];
    const char *at = text.data;
    for (size_t i = 0; i < tag->count; i++) {
        Slice value = tag->attributes[i].value;
        TagStep *step = add_steps(tags, link, slice_between(at, value.data), value.data[-1]);
        if (!step)
            return NULL;
        link = &step->next;
        at = slice_end(value);
    }
    TagStep *last = add_steps(tags, link, slice_between(at, slice_end(text)), 0);
    return last && (last->attribute_names || finish_form(tags, last, tag, text)) ? last : NULL;
}

void learnt_tags_free(LearntTags *tags) {
    free(tags->buckets);
    arena_free(&tags->arena);
}
