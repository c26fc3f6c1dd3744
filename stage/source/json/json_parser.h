/* JSON text, in pieces, as a series of events. YAJL parses; this adds lines and columns, the
 * limits, a check of surrogates, and a way out when memory runs out. Several values may follow one
 * another, as in JSON Lines. */
#pragma once

#include "source/source.h"

#include <setjmp.h>

typedef enum {
    EVENT_NULL,
    EVENT_LITERAL, /* a number as it is spelt, `true` or `false` */
    EVENT_STRING,
    EVENT_OBJECT,
    EVENT_LIST,
    EVENT_NAME, /* of the member whose value comes next */
    EVENT_OBJECT_END,
    EVENT_LIST_END
} JsonEventKind;

typedef struct {
    JsonEventKind kind;
    Slice text;    /* valid UTF-8, borrowed for the call; a bracket for a start or an end */
    size_t depth;  /* how many objects and lists are around it; an end has that of its start */
    size_t serial; /* counts the events from 1 */
} JsonEvent;

static inline bool json_event_starts_value(const JsonEvent *event) {
    return event->kind < EVENT_NAME;
}

static inline bool json_event_ends_value(const JsonEvent *event) {
    return event->kind < EVENT_OBJECT || event->kind > EVENT_NAME;
}

/* On failure it fills the read's Error and returns false. */
typedef bool JsonEventFn(void *context, const JsonEvent *event);

typedef struct {
    const SourceRead *read;
    JsonEventFn *take;
    void *context;
    struct yajl_handle_t *yajl;
    Arena memory; /* all of YAJL's */
    jmp_buf out_of_memory;
    size_t depth, serial;
    Buffer text;       /* what has been fed, and not yet parsed */
    size_t quiet_size; /* of the pieces that were parsed since the last that had an event */
    size_t counted;    /* the offset in `text` that `place` stands for */
    Place place;
} JsonParser;

/* `parser` must not move. `start` is the place of the first byte. */
void json_parser_init(JsonParser *parser, const SourceRead *read, Place start, JsonEventFn *take,
                      void *context);

/* `text` is UTF-8, which may be cut anywhere. The last piece must end with a line end. */
bool json_parser_feed(JsonParser *parser, Slice text, bool is_last);

/* During an event: the place of its last character. */
Place json_parser_place(JsonParser *parser);

/* Between pieces: the line on which the text so far ends. */
size_t json_parser_last_line(const JsonParser *parser);

void json_parser_free(JsonParser *parser);
