/* Writing a configuration's elements, one a line. Values are templates. */
#pragma once

#include "import/feed.h"

typedef struct {
    ImportContext *import;
    Buffer *out;
    size_t depth;
    Names properties; /* those that the values have used */
} ConfigMarkup;

/* An attribute whose value is NULL is left out. */
typedef struct {
    const char *name, *value;
} MarkupAttribute;

#define ATTRIBUTES(...) ((const MarkupAttribute[]){__VA_ARGS__, {0}})

/* `attributes` may be NULL; so may `text`, for an empty element. */
void put_element(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes,
                 const char *text);
void put_start(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes);
void put_end(ConfigMarkup *markup, const char *name);

static inline void put_setting(ConfigMarkup *markup, const char *name, const char *text) {
    put_element(markup, name, NULL, text);
}

static inline const char *truth(bool flag) {
    return flag ? "true" : "false";
}
