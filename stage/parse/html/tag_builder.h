/* Makes the Tag that the Selector gets for an element of a page. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "document/html/decode.h"
#include "document/tag.h"

/* A zeroed TagBuilder is empty. Running out of memory sets `failed`. */
typedef struct {
    VECTOR(Attribute) attributes;
    Arena texts;
    Buffer scratch;
    bool failed;
} TagBuilder;

/* Starts a tag. What was made for the one before is then gone. */
void tag_builder_clear(TagBuilder *builder);
void tag_builder_free(TagBuilder *builder);

/* The text of `raw`, which may be `raw` itself. */
Slice tag_builder_decode(TagBuilder *builder, Slice raw, HtmlPlace place);

/* A name made of two parts. */
Slice tag_builder_join(TagBuilder *builder, Slice prefix, Slice local);

void tag_builder_add(TagBuilder *builder, Slice name, Slice value);

/* Adds the attributes in `rest`, a tag from past its name on. Of a repeated name, the first stands.
 */
void tag_builder_add_written(TagBuilder *builder, Slice rest);

static inline Tag tag_builder_finish(const TagBuilder *builder, Slice name, size_t start,
                                     size_t end) {
    return (Tag){.name = name,
                 .attributes = builder->attributes.items,
                 .count = builder->attributes.count,
                 .start = start,
                 .end = end,
                 .is_untagged = start == end,
                 .is_html = true};
}
