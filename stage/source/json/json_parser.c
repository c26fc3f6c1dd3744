#include "source/json/json_parser.h"

#include "source/csv/cells.h"

#include <unicode/utf8.h>
#include <yajl/yajl_parse.h>

enum { ESCAPE_SIZE = sizeof "\\u0000" - 1, MAX_SPACE = 1 << 20, EXCERPT_SIZE = 24 };

/* YAJL checks no allocation, so a failed one jumps out of it. A block has its capacity in front. */
static void *reallocate(void *context, void *old, size_t size) {
    JsonParser *parser = context;
    size_t old_capacity = old ? ((size_t *)old)[-1] : 0;
    if (old && size <= old_capacity)
        return old;
    size_t capacity = larger(size, 2 * old_capacity);
    size_t *block = arena_take(&parser->memory, sizeof *block + capacity);
    if (!block)
        longjmp(parser->out_of_memory, 1);
    *block = capacity;
    return old ? memcpy(block + 1, old, old_capacity) : block + 1;
}

static void *allocate(void *context, size_t size) {
    return reallocate(context, NULL, size);
}

static void leave_in_arena(void *context, void *block) {
    (void)context, (void)block;
}

/* Moves the parser's place on to `offset` in its text, unless it is past that. */
static Place place_at(JsonParser *parser, size_t offset) {
    if (offset <= parser->counted)
        return parser->place;
    const char *at = parser->text.data + parser->counted, *end = parser->text.data + offset;
    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at)));) {
        at = line_end + 1;
        parser->place.line++;
        parser->place.column = 1;
    }
    size_t column = text_ascii_size(slice_between(at, end));
    for (at += column; at < end; at++)
        column += !U8_IS_TRAIL(*at);
    parser->place.column += column;
    parser->counted = offset;
    return parser->place;
}

Place json_parser_place(JsonParser *parser) {
    return place_at(parser, larger(yajl_get_bytes_consumed(parser->yajl), 1) - 1);
}

size_t json_parser_last_line(const JsonParser *parser) {
    return parser->place.line + slice_count(buffer_slice(&parser->text), '\n');
}

static bool fail_limit(const JsonParser *parser, Limit limit, Place place) {
    limits_report(parser->read->limits, limit, "this value", place, parser->read->error);
    parser->read->error->code = XMLENRICH_ERROR_TABLE;
    return false;
}

static int emit(JsonParser *parser, JsonEventKind kind, Slice text) {
    const Limits *limits = parser->read->limits;
    parser->depth -= kind == EVENT_OBJECT_END || kind == EVENT_LIST_END;
    JsonEvent event = {kind, text, parser->depth, ++parser->serial};
    parser->depth += kind == EVENT_OBJECT || kind == EVENT_LIST;
    if (parser->depth > limits->of[LIMIT_DEPTH])
        return fail_limit(parser, LIMIT_DEPTH, json_parser_place(parser));
    return parser->take(parser->context, &event);
}

static int on_null(void *parser) {
    return emit(parser, EVENT_NULL, SLICE("null"));
}

static int on_boolean(void *parser, int value) {
    return emit(parser, EVENT_LITERAL, value ? SLICE("true") : SLICE("false"));
}

static int on_number(void *parser, const char *text, size_t size) {
    return emit(parser, EVENT_LITERAL, (Slice){text, size});
}

static int on_string(void *parser, const unsigned char *text, size_t size) {
    return emit(parser, EVENT_STRING, (Slice){(const char *)text, size});
}

static int on_name(void *parser, const unsigned char *text, size_t size) {
    return emit(parser, EVENT_NAME, (Slice){(const char *)text, size});
}

static int on_object(void *parser) {
    return emit(parser, EVENT_OBJECT, SLICE("{"));
}

static int on_object_end(void *parser) {
    return emit(parser, EVENT_OBJECT_END, SLICE("}"));
}

static int on_list(void *parser) {
    return emit(parser, EVENT_LIST, SLICE("["));
}

static int on_list_end(void *parser) {
    return emit(parser, EVENT_LIST_END, SLICE("]"));
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_list,
    .yajl_end_array = on_list_end,
};

/* Whether `text` starts with the escape of a surrogate whose second digit is one of `digits`. */
static bool starts_surrogate(Slice text, const char *digits) {
    return text.size >= ESCAPE_SIZE && text.data[1] == 'u' &&
           slice_starts_caseless(text, SLICE("\\ud")) && text.data[3] &&
           strchr(digits, text.data[3]);
}

/* YAJL turns half a surrogate pair into some other character without a word. This gives the size
 * of the text before such a half, or before an escape that the next piece may complete. */
static size_t checked_size(Slice text, bool is_last, bool *has_half) {
    static const char high[] = "89abAB", low[] = "cdefCDEF";
    for (size_t at = 0; at < text.size;) {
        const char *backslash = memchr(text.data + at, '\\', text.size - at);
        if (!backslash)
            break;
        at = (size_t)(backslash - text.data);
        Slice rest = slice_from(text, at);
        if (rest.size < 2 * (size_t)ESCAPE_SIZE && !is_last)
            return at;
        bool is_high = starts_surrogate(rest, high);
        *has_half = is_high ? !starts_surrogate(slice_from(rest, ESCAPE_SIZE), low)
                            : starts_surrogate(rest, low);
        if (*has_half)
            return at;
        at += is_high ? 2 * ESCAPE_SIZE : 2;
    }
    return text.size;
}

static bool fail_cut_short(JsonParser *parser) {
    return FAIL_TABLE(
        parser->read->error, place_at(parser, larger(parser->text.size, 1) - 1),
        "the JSON ends in the middle of a value, so the file may have been cut short");
}

static bool fail_syntax(JsonParser *parser, bool is_last) {
    Slice message = slice_of((const char *)yajl_get_error(parser->yajl, 0, NULL, 0));
    size_t offset = smaller(yajl_get_bytes_consumed(parser->yajl), parser->text.size);
    bool is_lexical = slice_starts(message, SLICE("lexical"));
    if (is_last && is_lexical && offset + 1 >= parser->text.size && parser->depth)
        return fail_cut_short(parser);
    const char *colon = slice_find(message, SLICE(": "));
    message = text_trim(colon ? slice_between(colon + 2, slice_end(message)) : message);
    message.size -= message.size && slice_end(message)[-1] == '.';
    offset = larger(offset, 1) - 1;
    while (offset && U8_IS_TRAIL(parser->text.data[offset]))
        offset--;
    Slice excerpt = slice_head(slice_from(buffer_slice(&parser->text), offset), EXCERPT_SIZE);
    excerpt = text_trim(first_line_of(text_whole_characters(excerpt)));
    return FAIL_TABLE(parser->read->error, place_at(parser, offset),
                      "the table is not valid JSON near '%.*s': %.*s", SHOWN(excerpt),
                      SHOWN(message));
}

static bool parse(JsonParser *parser, size_t size, bool is_last) {
    if (setjmp(parser->out_of_memory))
        return FAIL_MEMORY(parser->read->error);
    if (!parser->yajl) {
        parser->yajl = yajl_alloc(
            &callbacks, &(yajl_alloc_funcs){allocate, reallocate, leave_in_arena, parser}, parser);
        yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
        yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    }
    yajl_status status =
        yajl_parse(parser->yajl, (const unsigned char *)buffer_slice(&parser->text).data, size);
    return status == yajl_status_error ? fail_syntax(parser, is_last) : status == yajl_status_ok;
}

bool json_parser_feed(JsonParser *parser, Slice text, bool is_last) {
    const SourceRead *read = parser->read;
    buffer_add(&parser->text, text);
    if (parser->text.failed)
        return FAIL_MEMORY(read->error);
    /* YAJL scans an unfinished string again for each piece, so the pieces of a long one double. */
    if (parser->text.size < parser->quiet_size && !is_last)
        return true;
    bool has_half = false;
    size_t size = checked_size(buffer_slice(&parser->text), is_last, &has_half);
    size_t serial = parser->serial;
    if (!parse(parser, size, is_last))
        return false;
    if (has_half)
        return FAIL_TABLE(read->error, place_at(parser, size),
                          "%.6s is half of a surrogate pair, and so no character",
                          parser->text.data + size);
    if (is_last)
        return parser->depth == 0 || fail_cut_short(parser);
    parser->quiet_size = parser->serial == serial ? parser->quiet_size + size : 0;
    Place place = place_at(parser, size);
    buffer_drop_front(&parser->text, size);
    parser->counted = 0;
    return parser->quiet_size / ESCAPE_SIZE <= read->limits->of[LIMIT_CELL] + MAX_SPACE ||
           fail_limit(parser, LIMIT_CELL, place);
}

void json_parser_init(JsonParser *parser, const SourceRead *read, Place start, JsonEventFn *take,
                      void *context) {
    *parser = (JsonParser){.read = read, .take = take, .context = context, .place = start};
}

void json_parser_free(JsonParser *parser) {
    arena_free(&parser->memory);
    buffer_free(&parser->text);
}
