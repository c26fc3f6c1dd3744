/* `xmlenrich get`: looks one key up, and prints its row as JSON. */
#include "cli/commands/commands.h"
#include "cli/messages.h"

#include <jansson.h>
#include <stdlib.h>

typedef struct {
    json_t *object;
    bool failed; /* memory ran out */
} Row;

bool get_accepts(const Arguments *arguments) {
    if (arguments->operand_count == 0)
        return FAIL_USAGE("get needs a KEY to look up");
    return true;
}

static void add_value(void *context, const char *name, const char *value, size_t size) {
    Row *row = context;
    row->failed |=
        json_object_set_new(row->object, name, json_stringn(size ? value : "", size)) != 0;
}

static Status print_row(const Row *row) {
    char *text = row->failed ? NULL : json_dumps(row->object, JSON_PRESERVE_ORDER);
    if (!text) {
        log_message(NULL, "out of memory");
        return STATUS_FAILED;
    }
    puts(text);
    free(text);
    return STATUS_DONE;
}

Status get_run(const Arguments *arguments, xmlenrich_stage *stage) {
    Row row = {.object = json_object()};
    xmlenrich_error error;
    Status status = STATUS_FAILED;
    switch (xmlenrich_get(stage, arguments->value[OPTION_STAGE], arguments->operands,
                          arguments->operand_count, add_value, &row, &error)) {
    case XMLENRICH_HIT:
        status = print_row(&row);
        break;
    case XMLENRICH_MISS:
        puts("null");
        break;
    case XMLENRICH_FAILED:
        log_error(&error);
        status = STATUS_REFUSED;
        break;
    }
    json_decref(row.object);
    return status;
}
