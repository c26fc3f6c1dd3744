/* Writing a configuration's elements, one a line. Values are templates. */
#pragma once

#include "import/feed.h"

typedef struct {
    Work *work;
    Buffer *out;
    size_t depth;
    Names properties; /* those that the values have used */
} Markup;

/* An attribute whose value is NULL is left out. */
typedef struct {
    const char *name, *value;
} Attribute;

#define ATTRIBUTES(...) ((const Attribute[]){__VA_ARGS__, {0}})

/* `attributes` may be NULL; so may `text`, for an empty element. */
void put_element(Markup *markup, const char *name, const Attribute *attributes, const char *text);
void put_start(Markup *markup, const char *name, const Attribute *attributes);
void put_end(Markup *markup, const char *name);

static inline void put_setting(Markup *markup, const char *name, const char *text) {
    put_element(markup, name, NULL, text);
}

static inline const char *truth(bool flag) {
    return flag ? "true" : "false";
}
