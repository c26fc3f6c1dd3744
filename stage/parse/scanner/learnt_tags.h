/* The start tags that the scanner has accepted, kept so that the next of the same form costs a few
 * comparisons. A form is a tag without its values: a chain of literals, as in <sku source=" and ">.
 * Its names were checked, and found distinct, when it was learnt. Forms that start alike share
 * their first steps. */
#pragma once

#include "base/arena.h"
#include "document/tag.h"

#include <stdint.h>

enum { LITERAL_SIZE = 32, MAX_LEARNT_ATTRIBUTES = 32, LEARNT_BUCKETS = 1024 };

typedef struct {
    unsigned char bytes[LITERAL_SIZE];
    unsigned char mask[LITERAL_SIZE]; /* all ones for the first `size` bytes */
    size_t size;
} Literal;

/* LITERAL_SIZE bytes must be readable at `at`. */
static inline bool literal_is_at(const Literal *literal, const char *at) {
    typedef uint64_t Half __attribute__((vector_size(LITERAL_SIZE / 2)));
    Half text[2], bytes[2], mask[2];
    memcpy(text, at, sizeof text);
    memcpy(bytes, literal->bytes, sizeof bytes);
    memcpy(mask, literal->mask, sizeof mask);
    Half differences = ((text[0] ^ bytes[0]) & mask[0]) | ((text[1] ^ bytes[1]) & mask[1]);
    return (differences[0] | differences[1]) == 0;
}

typedef struct TagStep {
    Literal literal;
    char quote;            /* that ends the value after the literal; 0 if no value follows */
    struct TagStep *next;  /* the first of the steps that may follow, or NULL */
    struct TagStep *other; /* another step in place of this one, or in the same bucket */

    /* The rest is for a step that ends a tag. */
    Slice name;
    const Slice *attribute_names; /* NULL in any other step */
    bool is_empty;
    bool is_ignored; /* for the scanner: no path has a step that takes `name` */
    Literal end_tag; /* never found if it does not fit */
    /* The first step of the start tag that last came next, after this tag and after its element. */
    const struct TagStep *inside, *after;
} TagStep;

/* A zeroed LearntTags is empty. */
typedef struct {
    TagStep **buckets; /* of first steps, by the tag's name */
    Arena arena;
} LearntTags;

/* A first step that is never found, for when there is nothing to expect. */
extern const TagStep no_tag_step;

static inline size_t learnt_tags_bucket(Slice name) {
    size_t last = (unsigned char)name.data[name.size - 1], first = (unsigned char)*name.data;
    size_t middle = (unsigned char)name.data[name.size / 2];
    return (first * 131 + middle * 29 + last * 7 + name.size * 257) % LEARNT_BUCKETS;
}

/* The first step of a form that the bytes at `start` begin as; NULL if there is none. `name` is the
 * tag's, and is not empty. */
static inline const TagStep *learnt_tags_find(const LearntTags *tags, const char *start,
                                              Slice name) {
    const TagStep *step = tags->buckets ? tags->buckets[learnt_tags_bucket(name)] : NULL;
    while (step && !literal_is_at(&step->literal, start))
        step = step->other;
    return step;
}

/* Learns the form of `tag`, whose bytes are `text` and hold its values as they are. Returns the
 * form's last step. That is NULL if there are too many forms, or too many like this one. */
TagStep *learnt_tags_add(LearntTags *tags, const Tag *tag, Slice text);

void learnt_tags_free(LearntTags *tags);
