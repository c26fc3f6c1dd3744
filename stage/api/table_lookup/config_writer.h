/* Collects the elements of lookups, and writes them as the XML of a configuration. A value may be
 * any text: it reaches the lookup as it is, even if it holds "${". */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

typedef struct {
    Slice name, value;
} ConfigAttribute;

typedef struct {
    const char *parent; /* the element that holds this one, or NULL for the component */
    Slice name;
    Slice text;           /* `data` is NULL if it has none */
    bool is_markup;       /* `text` is XML, and is not escaped */
    const char *property; /* if not NULL, a reference to this is written in place of `text` */
    VECTOR(ConfigAttribute) attributes;
} ConfigElement;

/* Set `error` in a zeroed ConfigWriter, and `options` unless the configuration is to be printed. */
typedef struct {
    xmlenrich_options *options;     /* receives each value as a property */
    Error *error;                   /* for the functions that fill the writer */
    VECTOR(ConfigElement) elements; /* of the current lookup; their slices are borrowed */
    ConfigElement discarded;        /* stands in for an element when memory has run out */
    Buffer components, properties;  /* the XML so far */
    unsigned property_count;
    bool failed;      /* memory ran out */
    bool unprintable; /* a value has bytes that XML cannot hold */
} ConfigWriter;

/* Fails for a wrong setting. */
#define REFUSE(writer, ...) FAIL_CONFIG((writer)->error, NOWHERE, __VA_ARGS__)

/* Adds an element to the current lookup. The pointer is valid until the next one is added. */
ConfigElement *config_writer_add(ConfigWriter *writer, const char *parent, Slice name);

/* The current lookup's latest element called `name`, or NULL. */
ConfigElement *config_writer_latest(const ConfigWriter *writer, Slice name);

/* Gives `text` to the latest element called `name` if that has none, and otherwise to a new one. */
ConfigElement *config_writer_set_text(ConfigWriter *writer, Slice name, Slice text);

void config_writer_set_attribute(ConfigWriter *writer, ConfigElement *element, Slice name,
                                 Slice value);

/* The attribute's value; `data` is NULL if the element lacks it. */
Slice config_element_attribute(const ConfigElement *element, Slice name);

/* Writes the current lookup as a component, and starts the next. */
void config_writer_end_lookup(ConfigWriter *writer, Slice name);

/* Appends the whole configuration. Sets `out->failed` if memory ever ran out. */
void config_writer_finish(const ConfigWriter *writer, Buffer *out);

void config_writer_free(ConfigWriter *writer);
