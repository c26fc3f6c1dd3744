#include "source/json/json_shape.h"

#include "base/text.h"

/* An object with more members than the first is no wrapper, and with more than the second no row.
 */
enum { MAX_WRAPPER_MEMBERS = 32, MAX_ROW_MEMBERS = 10000 };

static bool is_usual(const char *name) {
    return slice_is_among(slice_of(name), "data items results result rows records entries features "
                                          "docs hits value values response rates _embedded ");
}

static bool is_metadata(const char *name) {
    return slice_is_among(slice_of(name), "meta metadata _meta links _links pagination paging page "
                                          "info status responseHeader _shards extensions ");
}

static void count_member(MemberTally *tally, const ObjectSurvey *object, JsonShape shape) {
    if (tally->count == 0)
        tally->shape = shape;
    if (tally->count < COUNT_OF(tally->names))
        memcpy(tally->names[tally->count], object->name, sizeof object->name);
    tally->count++;
}

/* `event` follows the start of a list that is a member's value. */
static void note_first_item(ObjectSurvey *object, const JsonEvent *event) {
    JsonShape shape = {.kind = SHAPE_LIST, .serial = object->list_serial};
    object->list_serial = 0;
    object->lists += event->kind != EVENT_LIST_END;
    bool has_rows = event->kind == EVENT_OBJECT;
    if (has_rows)
        count_member(&object->row_lists, object, shape);
    object->side_lists += has_rows && (is_metadata(object->name) ||
                                       slice_is_among(slice_of(object->name), "errors warnings "));
    if (is_usual(object->name))
        count_member(has_rows || event->kind == EVENT_LIST ? &object->usual_row_lists
                                                           : &object->usual_lists,
                     object, shape);
}

/* `depth` is that of the object's members. */
static void note_event(ObjectSurvey *object, const JsonEvent *event, size_t depth) {
    if (object->list_serial)
        note_first_item(object, event);
    if (event->depth != depth)
        return;
    if (event->kind == EVENT_NAME) {
        Slice name = text_whole_characters(slice_head(event->text, sizeof object->name - 1));
        *(char *)mempcpy(object->name, name.data, name.size) = '\0';
        object->members++;
    } else if (event->kind == EVENT_LIST) {
        object->list_serial = event->serial;
    } else if (event->kind == EVENT_OBJECT && !is_metadata(object->name)) {
        count_member(&object->objects, object,
                     (JsonShape){.kind = SHAPE_DICTIONARY, .serial = event->serial});
    } else {
        object->plain_values += event->kind == EVENT_STRING || event->kind == EVENT_LITERAL;
    }
}

static void note_nested_event(ShapeSurvey *survey, const JsonEvent *event) {
    for (size_t level = 0; level <= survey->open_inner; level++) {
        ObjectSurvey *object = &survey->levels[level];
        note_event(object, event, level + 1);
        if (event->depth != level + 1)
            continue;
        bool enters = object->objects.count && event->kind == EVENT_OBJECT &&
                      object->objects.shape.serial == event->serial;
        survey->open_inner = smaller(level + enters, MAX_WRAPPER_DEPTH - 1);
        return;
    }
}

bool shape_survey_take(void *context, const JsonEvent *event) {
    ShapeSurvey *survey = context;
    if (survey->is_done)
        return true;
    if (event->depth == 0 && json_event_starts_value(event)) {
        survey->top = survey->top_values++ ? survey->top : event->kind;
        survey->is_done = survey->top_values > 1;
    } else if (survey->top == EVENT_LIST) {
        survey->is_done = event->serial == 2 && !(event->kind < EVENT_OBJECT);
    } else {
        note_nested_event(survey, event);
        survey->is_done = survey->levels->members > MAX_ROW_MEMBERS;
    }
    return true;
}

/* The list that `object` is a wrapper around, or NULL. */
static const MemberTally *wrapped_list(const ObjectSurvey *object) {
    if (object->members > MAX_WRAPPER_MEMBERS)
        return NULL;
    if (object->usual_row_lists.count)
        return object->usual_row_lists.count == 1 ? &object->usual_row_lists : NULL;
    /* An answer with no rows may still list its links or its errors. */
    if (object->row_lists.count && object->row_lists.count == object->side_lists &&
        object->usual_lists.count == 1)
        return &object->usual_lists;
    if (object->row_lists.count)
        return object->row_lists.count == 1 ? &object->row_lists : NULL;
    bool is_alone = object->usual_lists.count == 1 && object->lists <= 1 && !object->objects.count;
    return is_alone ? &object->usual_lists : NULL;
}

/* Whether the one member of the object at `level` that is an object holds the table. Under an
 * unusual name it might be a dictionary's only row, so it must look like a table itself. */
static bool wraps_an_object(const ShapeSurvey *survey, size_t level) {
    const ObjectSurvey *object = &survey->levels[level], *inner = object + 1;
    if (level + 1 == MAX_WRAPPER_DEPTH || object->members > MAX_WRAPPER_MEMBERS ||
        object->objects.count != 1 || object->row_lists.count || wrapped_list(object))
        return false;
    const char *name = object->objects.names[0];
    if (is_usual(name))
        return true;
    if (is_digit(*name))
        return false;
    bool has_only_tables = inner->plain_values == 0;
    if (wrapped_list(inner) && inner->row_lists.count + inner->usual_row_lists.count)
        return has_only_tables || inner->usual_row_lists.count || object->plain_values;
    return has_only_tables && inner->lists == 0 &&
           (inner->objects.count > 1 || wraps_an_object(survey, level + 1));
}

/* A single object cannot show that it is one line of JSON Lines, but its file's name can. */
static bool is_named_as_lines(const char *file) {
    const char *slash = strrchr(file, '/');
    const char *name = slash ? slash : file;
    return strcasestr(name, ".jsonl") || strcasestr(name, ".ndjson");
}

static void warn_of_other_members(const ObjectSurvey *object, const MemberTally *list,
                                  const SourceRead *read, Place place) {
    const char *name = list->names[0], *other = NULL;
    size_t first_other = strcmp(object->row_lists.names[0], name) == 0;
    if (object->row_lists.count > first_other)
        other = object->row_lists.names[first_other];
    else if (!is_usual(name) && object->objects.count)
        other = object->objects.names[0];
    if (other)
        send_warning(read->warnings, place, "the rows are the items of '%s', so '%s' is left out",
                     name, other);
}

bool shape_survey_decide(const ShapeSurvey *survey, const SourceRead *read, const char *file,
                         JsonShape *shape) {
    Place place = {.file = file};
    *shape =
        (JsonShape){.kind = survey->top == EVENT_LIST ? SHAPE_LIST : SHAPE_DICTIONARY, .serial = 1};
    if (survey->top_values > 1 || (survey->top == EVENT_OBJECT && is_named_as_lines(file)))
        shape->kind = SHAPE_LINES;
    if (shape->kind != SHAPE_DICTIONARY)
        return true;
    const ObjectSurvey *object = survey->levels;
    for (size_t level = 0; wraps_an_object(survey, level); level++, object++)
        *shape = object->objects.shape;
    const MemberTally *list = wrapped_list(object);
    if (list) {
        *shape = list->shape;
        shape->has_other_list = object->lists > 1;
        warn_of_other_members(object, list, read, place);
    } else if (object->row_lists.count) {
        return FAIL_TABLE(read->error, place,
                          "it is not clear where the rows are, since '%s' is %s; take one list "
                          "out with jq .NAME, or join all with "
                          "jq 'to_entries[] | {key} + .value[]'",
                          object->row_lists.names[0],
                          object->row_lists.count > 1 ? "one of several lists of objects"
                                                      : "a list of objects among many members");
    } else if (object->plain_values && object->objects.count) {
        send_warning(read->warnings, place,
                     "each member is read as a row, though '%s' is an object and others are plain "
                     "values; if the whole is one row, put [ ] around it",
                     object->objects.names[0]);
    }
    return true;
}
